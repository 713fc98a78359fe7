//! The results, as Markdown or JSON.

use std::fmt;

use anyhow::Result;
use sagoma_core::InstructionSet;
use serde::{Deserialize, Serialize};

/// What one side took.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Timing {
    pub(super) seconds: f64,
    pub(super) note: String,
}

/// One job on one number of threads. Times are for one unit.
#[derive(Serialize, Deserialize)]
pub(super) struct Row {
    pub(super) job: String,
    pub(super) threads: usize,
    pub(super) unit: String,
    pub(super) sagoma: Timing,
    pub(super) avx2_seconds: Option<f64>,
    pub(super) peer_name: Option<String>,
    pub(super) peer: Option<Timing>,
}

impl Row {
    /// How many times as fast as the peer a time of ours is.
    fn ratio(&self, seconds: Option<f64>) -> Option<f64> {
        Some(self.peer.as_ref()?.seconds / seconds?)
    }

    pub(super) fn print_json(&self) -> Result<()> {
        let mut object = serde_json::to_value(self)?;
        object["ratio"] = self.ratio(Some(self.sagoma.seconds)).into();
        object["avx2_ratio"] = self.ratio(self.avx2_seconds).into();
        println!("{object}");
        Ok(())
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = |ours| self.ratio(ours).map(|ratio| format!("{}x", three_digits(ratio)));
        let notes = [Some(&self.sagoma), self.peer.as_ref()].into_iter().flatten();
        let notes = notes.map(|timing| timing.note.as_str()).filter(|note| !note.is_empty());
        let cells = [
            Some(self.job.clone()),
            Some(self.threads.to_string()),
            Some(format!("{}/{}", duration(self.sagoma.seconds), self.unit)),
            self.peer_name.clone(),
            self.peer.as_ref().map(|peer| duration(peer.seconds)),
            times(Some(self.sagoma.seconds)).map(|ratio| format!("**{ratio}**")),
            times(self.avx2_seconds).or(self.avx2_seconds.map(duration)),
            Some(Vec::from_iter(notes).join(" against ")),
        ];
        write!(f, "| {} |", cells.map(Option::unwrap_or_default).join(" | "))
    }
}

pub(super) fn print(rows: &[Row], peers: Option<&str>) {
    println!("Sagoma with {}. {}\n", InstructionSet::preferred(), peers.unwrap_or_default());
    println!("| Job | Threads | Sagoma | Peer | Its time | Ratio | With AVX2 | Outcome |");
    println!("|---|--:|--:|---|--:|--:|--:|---|");
    rows.iter().for_each(|row| println!("{row}"));
}

fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| seconds >= size).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", three_digits(seconds / size))
}

fn three_digits(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_gives_the_peers_time_over_ours() {
        let timing = |seconds, note: &str| Timing { seconds, note: note.to_owned() };
        let row = Row {
            job: "Sum".to_owned(),
            threads: 2,
            unit: "frame".to_owned(),
            sagoma: timing(250e-6, "7"),
            avx2_seconds: Some(8e-3),
            peer_name: Some("numpy".to_owned()),
            peer: Some(timing(4e-3, "8")),
        };
        let expected =
            "| Sum | 2 | 250 µs/frame | numpy | 4.00 ms | **16.0x** | 0.50x | 7 against 8 |";
        assert_eq!(row.to_string(), expected);
    }
}
