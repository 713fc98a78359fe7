//! Plain HTTP, as cameras speak it. The headers tell a file from a stream from a snapshot, which
//! ffmpeg does not pass on.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use http_auth::{PasswordClient, PasswordParams};
use percent_encoding::percent_decode_str;
use ureq::http::{Response, StatusCode, Uri, header};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, NextTimeout, TcpConnector, Transport,
};
use ureq::{Agent, Body, BodyReader};

/// Some cameras announce an endless stream with the largest length that they can write.
const ENDLESS: u64 = i32::MAX as u64;

/// Why a request gave no body.
pub(super) enum Failure {
    /// The server is not there, or says no.
    Refused(io::Error),
    /// It speaks a dialect, or redirects to a protocol, that ffmpeg may know.
    Unsupported,
}

pub(super) struct Reply {
    pub(super) body: BodyReader<'static>,
    /// The length, if it is that of a file.
    pub(super) length: Option<u64>,
    /// Whether the server calls it a still picture.
    pub(super) is_picture: bool,
}

pub(super) struct Client {
    agent: Agent,
    /// The address, without the user and the password.
    uri: Uri,
    login: Option<(String, String)>,
    /// How the server has asked for the password.
    challenge: Option<PasswordClient>,
}

impl Client {
    /// A client that gives up on a server that is silent for `timeout`.
    pub(super) fn new(address: &str, timeout: Duration) -> Option<Self> {
        let rest = address.split_once("://")?.1;
        let authority = &rest[..rest.find(['/', '?']).unwrap_or(rest.len())];
        let user_info = authority.rsplit_once('@').map(|(user_info, _)| user_info);
        let login = user_info.map(|user_info| {
            let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
            let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            (decode(user), decode(password))
        });
        let rest = &rest[user_info.map_or(0, |user_info| user_info.len() + 1)..];
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_connect(Some(timeout))
            // Cameras' servers close idle connections without a word.
            .max_idle_connections(0)
            .build();
        let connector = ().chain(TcpConnector::default()).chain(ReadTimeout(timeout, ()));
        let agent = Agent::with_parts(config, connector, DefaultResolver::default());
        Some(Self { agent, uri: format!("http://{rest}").parse().ok()?, login, challenge: None })
    }

    pub(super) fn get(&mut self) -> Result<Reply, Failure> {
        let mut response = self.request()?;
        if response.status() == StatusCode::UNAUTHORIZED && self.login.is_some() {
            let challenges = response.headers().get_all(header::WWW_AUTHENTICATE).iter();
            let builder = challenges
                .filter_map(|value| value.to_str().ok())
                .fold(PasswordClient::builder(), |builder, value| builder.challenges(value));
            self.challenge = Some(builder.build().map_err(|_| Failure::Unsupported)?);
            drop(response);
            response = self.request()?;
        }
        if !response.status().is_success() {
            let cause = format!("the server answers {}", response.status());
            return Err(Failure::Refused(io::Error::other(cause)));
        }
        let seekable = response.headers().get(header::ACCEPT_RANGES).is_some_and(|r| r == "bytes");
        let body = response.into_body();
        let kind = body.mime_type().unwrap_or_default().to_ascii_lowercase();
        Ok(Reply {
            length: body.content_length().filter(|&length| length < ENDLESS || seekable),
            is_picture: kind.starts_with("image/") && kind != "image/gif",
            body: body.into_reader(),
        })
    }

    fn request(&mut self) -> Result<Response<Body>, Failure> {
        let mut request = self.agent.get(&self.uri);
        if let (Some(challenge), Some((username, password))) = (&mut self.challenge, &self.login) {
            let uri = self.uri.path_and_query().map_or("/", |path| path.as_str());
            let asked = PasswordParams { username, password, uri, method: "GET", body: Some(&[]) };
            let answer = challenge.respond(&asked).map_err(|_| Failure::Unsupported)?;
            request = request.header(header::AUTHORIZATION, answer);
        }
        request.call().map_err(|cause| match cause {
            ureq::Error::Timeout(_) => Failure::Refused(io::ErrorKind::TimedOut.into()),
            // ffmpeg may get there through the proxy.
            ureq::Error::Io(cause) if std::env::var_os("http_proxy").is_none() => {
                Failure::Refused(cause)
            }
            _ => Failure::Unsupported,
        })
    }
}

/// The pictures of an address that gives one at each request, one after another without end.
pub(super) struct Snapshots {
    pub(super) client: Client,
    pub(super) body: BodyReader<'static>,
    /// The least time from one request to the next.
    pub(super) interval: Duration,
    pub(super) asked: Instant,
}

impl Read for Snapshots {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.body.read(buffer)? {
            0 => {
                std::thread::sleep(self.interval.saturating_sub(self.asked.elapsed()));
                self.asked = Instant::now();
                self.body = match self.client.get() {
                    Ok(reply) => reply.body,
                    Err(Failure::Refused(cause)) => return Err(cause),
                    Err(Failure::Unsupported) => return Ok(0),
                };
                self.body.read(buffer)
            }
            count => Ok(count),
        }
    }
}

/// Limits the wait for each read. ureq's own limits are on a whole body, which here has no end.
#[derive(Debug)]
struct ReadTimeout<T>(Duration, T);

impl<T: Transport> Connector<T> for ReadTimeout<()> {
    type Out = ReadTimeout<T>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        transport: Option<T>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        Ok(transport.map(|transport| ReadTimeout(self.0, transport)))
    }
}

impl<T: Transport> Transport for ReadTimeout<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.1.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.1.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.1.await_input(NextTimeout { after: self.0.into(), ..timeout })
    }

    fn is_open(&mut self) -> bool {
        self.1.is_open()
    }
}
