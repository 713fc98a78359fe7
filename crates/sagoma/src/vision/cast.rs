//! Who a clip is about.

use std::collections::BTreeMap;

use sagoma_core::{Frame, Rect, Sighting, Silhouette, Timestamp};

use super::eye::{Retina, stir};
use super::{Foresight, Input, Reel};
use crate::Error;

/// A longer clip is sampled evenly, so that memory does not follow its length.
const MOST_FRAMES: usize = 600;
/// A track with this share of the lead's presence is a partner, not a bystander.
const PARTNER: f32 = 0.2;
/// A smaller track within this many of an actor's heights is a piece of the actor.
const REACH: f32 = 0.15;

/// Shows `viewer` the actor, or the actors as one, in each frame that has them. Gives the number
/// of frames that do not.
///
/// In ready masks every pixel is the actor's. In video, small and passing things are left out.
pub(crate) fn sight_actor(
    reel: &Reel<'_>,
    mut viewer: impl FnMut(&Frame<'_>, Timestamp, &Sighting<'_>),
) -> Result<usize, Error> {
    let (footage, stride) = (reel.footage(), reel.frames.div_ceil(MOST_FRAMES));
    let (mut index, mut empty) = (0, 0);
    let mut show = |frame: &Frame<'_>, time, sighting: Sighting<'_>| {
        if sighting.silhouette.is_empty() {
            empty += stride
        } else {
            viewer(frame, time, &sighting)
        }
    };
    let played = if reel.input == Input::Masks {
        let (mut eye, mut actor) = (reel.eye(Foresight::Live), Silhouette::default());
        footage.play(&mut |frame, time| {
            eye.see(frame, time)?;
            if index % stride == 0 {
                actor.assign(eye.mask().runs());
                show(frame, time, eye.sighting(&actor));
            }
            index += 1;
            Ok(())
        })
    } else {
        actors_in_video(reel, stride).and_then(|actors| {
            let mut retina = Retina::default();
            footage.play(&mut |frame, time| {
                retina.expose(frame, time)?;
                if let Some(actor) = actors.get(index / stride).filter(|_| index % stride == 0) {
                    show(frame, time, retina.sighting(actor));
                }
                index += 1;
                Ok(())
            })
        })
    };
    played.map_err(|error| error.in_clip(&footage.name()))?;
    Ok(empty.min(reel.frames))
}

/// The actors' pixels in every `stride`th frame.
fn actors_in_video(reel: &Reel<'_>, stride: usize) -> Result<Vec<Silhouette>, Error> {
    let (mut eye, mut tracker) = (reel.eye(Foresight::LookAhead), reel.vision.tracker()?);
    let (mut frames, mut index) = (Vec::new(), 0);
    let mut totals = BTreeMap::<u64, (f32, f32)>::new();
    reel.footage().play(&mut |frame, time| {
        eye.see(frame, time)?;
        let tracks = tracker.update(eye.mask(), time);
        if index % stride == 0 {
            frames.push(tracks.to_vec());
            for track in tracks {
                let (area, change) = totals.entry(track.id).or_default();
                *area += track.silhouette.area() as f32;
                *change += stir(&eye.sighting(&track.silhouette)) as f32;
            }
        }
        index += 1;
        Ok(())
    })?;

    // By size alone a door left open would lead, and by change alone a calm partner would be lost.
    let presence = |&(area, change): &(f32, f32)| (area * (change + 1.0)).sqrt();
    let lead = totals.values().map(presence).fold(0.0, f32::max);
    let cast = |id: &u64| totals.get(id).is_some_and(|total| presence(total) >= PARTNER * lead);
    let scene = eye.mask().size();
    let actors = frames.iter().map(|tracks| {
        let present = tracks.iter().filter(|track| !track.silhouette.is_empty());
        let leads = present.clone().filter(|t| cast(&t.id) || t.members.iter().any(cast));
        let stage = leads.map(|t| t.silhouette.bounds()).reduce(Rect::union).or_else(|| {
            let largest = present.clone().max_by_key(|track| track.silhouette.area());
            largest.map(|track| track.silhouette.bounds())
        });
        let stage = stage.unwrap_or_default();
        let stage = stage.grown((REACH * stage.height as f32) as usize, scene);
        let near = present.filter(|track| track.silhouette.bounds().intersection(stage).area() > 0);
        near.flat_map(|track| track.silhouette.runs()).copied().collect()
    });
    Ok(actors.collect())
}
