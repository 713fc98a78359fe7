//! Addresses, against small servers on loopback that behave as cameras and web servers do.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread::{sleep, spawn};

use sagoma_io::{FeedSettings, Source};
use tempfile::{TempDir, tempdir};

use super::*;

/// Answers each request, on a thread for each connection, and gives the server's `host:port`.
fn serve(
    answer: impl Fn(&str, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let host = listener.local_addr().unwrap().to_string();
    spawn(move || {
        for mut stream in listener.incoming().map_while(Result::ok) {
            let (answer, mut reader) =
                (answer.clone(), BufReader::new(stream.try_clone().unwrap()));
            spawn(move || {
                loop {
                    let lines = (&mut reader).lines().map_while(Result::ok);
                    let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                    if request.is_empty() || answer(&request.join("\n"), &mut stream).is_err() {
                        break;
                    }
                }
            });
        }
    });
    host
}

fn send(stream: &mut TcpStream, kind: &str, body: &[u8]) -> io::Result<()> {
    let headers = format!("Content-Type: {kind}\r\nContent-Length: {}\r\n", body.len());
    write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n{headers}\r\n")?;
    stream.write_all(body)
}

/// Serves the files of a folder, from the byte that is asked for.
fn serve_files(folder: &TempDir) -> String {
    let folder = folder.path().to_owned();
    serve(move |request, stream| {
        let name = request.split([' ', '?']).nth(1).unwrap();
        let bytes = fs::read(folder.join(&name[1..]))?;
        let range = request.split_once("Range: bytes=").and_then(|(_, rest)| rest.split_once('-'));
        let Some(from) = range.map(|(from, _)| from.parse::<usize>().unwrap()) else {
            return send(stream, "application/octet-stream", &bytes);
        };
        let (length, rest) = (bytes.len(), &bytes[from..]);
        write!(stream, "HTTP/1.1 206 Partial\r\nConnection: close\r\n")?;
        write!(stream, "Content-Range: bytes {from}-{}/{length}\r\n", length - 1)?;
        write!(stream, "Content-Length: {}\r\n\r\n", rest.len())?;
        stream.write_all(rest)
    })
}

fn open(address: &str) -> Feeds {
    Feeds::open(&[Source::parse(address)], &FeedSettings::default()).unwrap()
}

/// Reads `count` frames, with no loss of the connection between them.
fn frames(feeds: &mut Feeds, count: usize) -> Vec<f64> {
    let time = |arrival| match arrival {
        Arrival::Frame { time, .. } => Some(time.seconds()),
        Arrival::Idle => None,
        other => panic!("{other:?}"),
    };
    (0..count).map(|_| until(feeds, time)).collect()
}

fn ending(feeds: &mut Feeds) -> Option<Error> {
    until(feeds, |arrival| match arrival {
        Arrival::Ended { error, .. } => Some(error),
        Arrival::Idle => None,
        other => panic!("{other:?}"),
    })
}

fn jpeg() -> Vec<u8> {
    let (frame, mut bytes) = (scene(Size::new(64, 48), 0), Vec::new());
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut bytes);
    encoder.encode(frame.bytes(), 64, 48, image::ExtendedColorType::Rgb8).unwrap();
    bytes
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_file_behind_an_address_is_read_once() {
    let folder = tempdir().unwrap();
    let outputs = "-live 1 -c:v libvpx live.webm a.mp4 a.ts a.mjpeg -hls_list_size 0 a.m3u8";
    ffmpeg(folder.path(), &format!("-f lavfi -i testsrc=64x48:d=2 {outputs}"));
    let host = serve_files(&folder);
    let local = format!("file://{}", folder.path().join("live.webm").display());
    let names = ["live.webm", "a.mp4", "a.ts", "a.mjpeg", "a.m3u8"];
    for address in names.map(|name| format!("http://{host}/{name}")).iter().chain([&local]) {
        let mut feeds = open(address);
        assert_eq!(frames(&mut feeds, 50)[49], 1.96, "{address}");
        assert!(ending(&mut feeds).is_none(), "{address}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn no_frame_is_dropped_from_the_bursts_of_live_hls() {
    let folder = tempdir().unwrap();
    let live = "-g 10 -hls_time 2 -hls_flags omit_endlist a.m3u8";
    ffmpeg(folder.path(), &format!("-f lavfi -i testsrc=64x48:r=10:d=6 -sc_threshold 0 {live}"));
    let mut feeds = open(&format!("http://{}/a.m3u8?key=hunter2", serve_files(&folder)));
    // Far faster than the camera, and far slower than the decoder.
    for _ in 0..40 {
        frames(&mut feeds, 1);
        sleep(Duration::from_millis(5));
    }
    assert_eq!(feeds.dropped(), [0]);

    #[cfg(target_os = "linux")]
    for process in fs::read_dir("/proc/self/task").unwrap().flatten() {
        let children = fs::read_to_string(process.path().join("children")).unwrap_or_default();
        for child in children.split_whitespace() {
            let arguments = fs::read(format!("/proc/{child}/cmdline")).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&arguments).contains("hunter2"));
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn motion_jpeg_needs_no_opening_boundary() {
    for opening in ["", "Content-Type: image/jpeg\r\n\r\n"] {
        let host = serve(move |_, stream| {
            let kind = "multipart/x-mixed-replace; boundary=next";
            write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n{opening}")?;
            loop {
                stream.write_all(&jpeg())?;
                write!(stream, "\r\n--next\r\nContent-Type: image/jpeg\r\n\r\n")?;
                sleep(Duration::from_millis(20));
            }
        });
        assert!(frames(&mut open(&format!("http://{host}/video")), 5).is_sorted());
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn an_address_that_gives_one_jpeg_is_asked_again_and_again() {
    let secret = tempfile::NamedTempFile::new().unwrap();
    fs::write(&secret, "p@ss\n").unwrap();
    let host = serve(|request, stream| {
        // That is `viewer:p@ss`.
        if request.contains("Basic dmlld2VyOnBAc3M=") {
            return send(stream, "image/jpeg", &jpeg());
        }
        let challenge = "WWW-Authenticate: Basic realm=\"door\"\r\nContent-Length: 0";
        write!(stream, "HTTP/1.1 401 Unauthorized\r\n{challenge}\r\n\r\n")
    });
    let address = format!("http://viewer:{{file:{}}}@{host}/now.jpg", secret.path().display());
    assert!(frames(&mut open(&address), 5).is_sorted());

    let refusal = ending(&mut open(&format!("http://viewer:hunter2@{host}/?pin=hunter2")));
    let refusal = refusal.unwrap().to_string();
    assert!(refusal.contains("401") && !refusal.contains("hunter2"), "{refusal}");
}

#[test]
#[ignore = "needs ffmpeg"]
fn an_rtsp_camera_may_answer_tcp_with_udp() {
    let folder = tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i testsrc=64x48:d=0.04 -c:v mpeg1video picture.m1v");
    let picture = fs::read(folder.path().join("picture.m1v")).unwrap();
    let (client_port, (logins, seen_logins)) = (AtomicUsize::new(0), mpsc::channel());
    let host = serve(move |request, stream| {
        let value = |key: &str| {
            let (_, rest) = request.split_once(key)?;
            rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
        };
        let number = value("CSeq: ").unwrap();
        if !request.contains("Authorization") {
            let challenge = "WWW-Authenticate: Basic realm=\"door\"";
            return write!(stream, "RTSP/1.0 401 No\r\nCSeq: {number}\r\n{challenge}\r\n\r\n");
        }
        let _ = logins.send(request.to_owned());
        write!(stream, "RTSP/1.0 200 OK\r\nCSeq: {number}\r\nSession: 1\r\n")?;
        if request.starts_with("DESCRIBE") {
            let sdp = "v=0\r\ns=door\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\nm=video 0 RTP/AVP 32\r\n";
            return write!(stream, "Content-Length: {}\r\n\r\n{sdp}", sdp.len());
        } else if request.starts_with("SETUP") {
            let port = value("client_port=").unwrap_or(0);
            client_port.store(port, Relaxed);
            write!(stream, "Transport: RTP/AVP;unicast;client_port={port}-{}\r\n", port + 1)?;
        } else if request.starts_with("PLAY") {
            let (socket, picture) = (UdpSocket::bind("127.0.0.1:0")?, picture.clone());
            socket.connect(("127.0.0.1", client_port.load(Relaxed) as u16))?;
            // RTP's header and that of RFC 2250. Sending fails once the client has gone.
            let header = |n: u32| [0x80A0_0000 | n, n * 3600, 1, 0].map(u32::to_be_bytes).concat();
            spawn(move || {
                (0..u16::MAX.into()).try_for_each(|n| {
                    sleep(Duration::from_millis(20));
                    socket.send(&[header(n), picture.clone()].concat()).map(drop)
                })
            });
        }
        write!(stream, "\r\n")
    });
    assert!(frames(&mut open(&format!("rtsp://viewer:it's@{host}/live")), 5).is_sorted());
    // That is `viewer:it's`.
    assert!(seen_logins.recv().unwrap().contains("dmlld2VyOml0J3M="));
}
