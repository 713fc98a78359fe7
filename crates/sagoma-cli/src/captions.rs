//! A camera's video with a box around each person, and a label while they act.
//!
//! An event is reported after its onset, so frames wait here for a few seconds and are labelled
//! by the events' own start and end times.

use std::collections::VecDeque;

use sagoma::io::{Colour, Error, Output, Overlay, VideoWriter};
use sagoma::{Event, Frame, FrameBuf, Model, Person, Timestamp};

/// Seconds for which a frame waits, which is longer than a report takes.
const HINDSIGHT: f64 = 3.0;
/// Large frames wait less long, so that they hold no more memory than this.
const WAITING_BYTES: usize = 24 << 20;

pub(crate) struct Captions {
    video: VideoWriter,
    /// An action's place here is its colour.
    actions: Vec<String>,
    waiting: VecDeque<Moment>,
    /// The latest word on each event that a waiting frame may lie in.
    events: Vec<Event>,
    canvas: Overlay,
}

struct Moment {
    frame: FrameBuf,
    seconds: f64,
    people: Vec<Person>,
}

impl Captions {
    pub(crate) fn create(output: &Output, model: &Model) -> Result<Self, Error> {
        let actions = model.actions().into_iter().map(String::from).collect();
        let (waiting, events, canvas) = Default::default();
        Ok(Self { video: VideoWriter::create(output)?, actions, waiting, events, canvas })
    }

    /// Takes note that an event has started or ended.
    pub(crate) fn hear(&mut self, event: &Event) {
        self.events.retain(|known| known.track != event.track || known.end.is_some());
        self.events.push(event.clone());
    }

    /// Adds a frame, at its time on the clock of the events.
    pub(crate) fn see(
        &mut self,
        frame: &Frame<'_>,
        seconds: f64,
        people: Vec<Person>,
    ) -> Result<(), Error> {
        let frame = frame.to_buf();
        let most = WAITING_BYTES / frame.bytes().len().max(1);
        self.waiting.push_back(Moment { frame, seconds, people });
        while self.waiting.len() > most
            || self.waiting.front().is_some_and(|old| old.seconds < seconds - HINDSIGHT)
        {
            self.draw_oldest()?;
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<(), Error> {
        while !self.waiting.is_empty() {
            self.draw_oldest()?;
        }
        self.video.finish()
    }

    fn draw_oldest(&mut self) -> Result<(), Error> {
        let Some(Moment { frame, seconds, people }) = self.waiting.pop_front() else {
            return Ok(());
        };
        self.events.retain(|event| event.end.is_none_or(|end| end >= seconds));
        let style = |person: &Person| {
            let event = self
                .events
                .iter()
                .rfind(|event| event.track == person.track && event.start <= seconds);
            let Some(Event { action: Some(action), confidence, .. }) = event else {
                return (person.bounds, Colour::GREY, event.map(|_| "unknown".into()));
            };
            let colour =
                Colour::nth(self.actions.iter().position(|known| known == action).unwrap_or(0));
            let doing = person.doing.as_ref().filter(|doing| doing.action.as_ref() == Some(action));
            let count = doing.and_then(|doing| doing.repetitions);
            let count = count.map_or(String::new(), |count| format!(" x{count}"));
            (person.bounds, colour, Some(format!("{action} {:.0}%{count}", 100.0 * confidence)))
        };
        let styled: Vec<_> = people.iter().map(style).collect();
        self.canvas.begin(&frame.view());
        for skeleton in people.iter().flat_map(|person| &person.skeletons) {
            self.canvas.skeleton(skeleton, Colour::WHITE);
        }
        styled.iter().for_each(|&(bounds, colour, _)| self.canvas.outline(bounds, colour));
        for (bounds, colour, label) in styled {
            label.inspect(|label| self.canvas.label(bounds, label, colour));
        }
        self.video.write(&self.canvas.frame(), Timestamp::from_seconds(seconds))
    }
}
