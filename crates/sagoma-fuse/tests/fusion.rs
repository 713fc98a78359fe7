//! What every combiner promises, and tables worked by hand.

use proptest::collection::vec;
use proptest::prelude::*;
use sagoma_core::{Combiner, Opinion, Scores, strategies};
use sagoma_fuse::{
    Bayes, Combiners, Error, Fusion, FusionSettings, MajorityFilter, Record, Sum, ViewBayes, Vote,
};

const ACTIONS: usize = 4;
const VIEWS: usize = 3;

fn scoring(scores: &[f32]) -> Opinion {
    Opinion { scores: scores.to_vec().into(), view: None }
}

fn guessing(guess: usize, view: Option<usize>) -> Opinion {
    Opinion { view, ..scoring(&[f32::from(guess == 0), f32::from(guess == 1)]) }
}

/// Ten records of action 0 and five of action 1. Nothing is guessed as 1 from view 2.
fn worked_records() -> Vec<Record> {
    // Action, guess, view, how often.
    let counts =
        [(0, 0, 0, 5), (0, 0, 1, 3), (0, 1, 0, 2), (1, 0, 0, 2), (1, 1, 0, 1), (1, 1, 1, 2)];
    let repeat = |(action, guess, view, times)| {
        vec![Record { action, opinion: guessing(guess, Some(view)) }; times]
    };
    counts.into_iter().flat_map(repeat).collect()
}

#[track_caller]
fn assert_near(found: &[f32], expected: [f32; 2]) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6);
    assert!(near && found.len() == 2, "{found:?} is not {expected:?}");
}

#[test]
fn unsmoothed_tables_match_equations_11_and_12() {
    let settings = FusionSettings { priors: Some(vec![1.0, 3.0]), smoothing: 0.0 };
    let combiner = ViewBayes::fit(&worked_records(), 2, 3, &settings).unwrap();
    // P(guess 0 | 0) P(0) = 8/10 × 1/4, against P(guess 0 | 1) P(1) = 2/5 × 3/4.
    assert_near(&combiner.any_view().table()[0], [0.4, 0.6]);
    assert_near(&combiner.any_view().table()[1], [0.1, 0.9]);
    // From view 0 those become 5/10 × 1/4 and 2/5 × 3/4.
    assert_near(&combiner.by_view()[0].table()[0], [5.0 / 17.0, 12.0 / 17.0]);
    assert_near(&combiner.by_view()[0].table()[1], [0.25, 0.75]);
    assert_near(&combiner.by_view()[1].table()[0], [1.0, 0.0]);

    let cameras = [Some(guessing(0, Some(1))), Some(guessing(1, Some(0)))];
    assert_near(&combiner.combine(&cameras).unwrap().unwrap(), [0.625, 0.375]);
    assert_near(&combiner.any_view().combine(&cameras).unwrap().unwrap(), [0.25, 0.75]);
    for unmet in [Some(2), Some(99), None] {
        assert_near(&combiner.combine(&[Some(guessing(1, unmet))]).unwrap().unwrap(), [0.1, 0.9]);
    }
}

#[test]
fn smoothing_leans_on_the_coarser_table() {
    let settings = FusionSettings { smoothing: 5.0, ..FusionSettings::default() };
    let combiner = ViewBayes::fit(&worked_records(), 2, 2, &settings).unwrap();
    // Five records say 1/4 and 3/4 for guess 1, and so does the untaught classifier.
    assert_near(&combiner.any_view().table()[1], [0.25, 0.75]);
    // Two records from view 1 say 0 and 1.
    assert_near(&combiner.by_view()[1].table()[1], [1.25 / 7.0, 5.75 / 7.0]);
}

#[test]
fn a_tied_vote_goes_to_the_higher_scores_then_the_lower_index() {
    let winner = |rows: &[[f32; 3]]| {
        let cameras: Vec<_> = rows.iter().map(|row| Some(scoring(row))).collect();
        Vote.combine(&cameras).unwrap().unwrap().best().unwrap()
    };
    assert_eq!(winner(&[[0.0, 0.1, 0.0], [0.0, 0.1, 0.0], [9.0, 0.0, 0.0]]), 1);
    assert_eq!(winner(&[[0.8, 0.9, 0.0], [0.8, 0.0, 1.0]]), 2);
    assert_eq!(winner(&[[0.0, 0.0, 1.0], [0.0, 1.0, 0.0]]), 1);
}

#[test]
fn calibrated_scores_match_the_rate_of_right_guesses_at_any_scale() {
    for scale in [1e-3, 1.0, 1e4] {
        let record = |index: usize| {
            let (action, wrong) = (index % 2, index % 10 < 2);
            let scores = guessing(action ^ usize::from(wrong), None).scores;
            Record { action, opinion: scoring(&[scores[0] * scale, scores[1] * scale]) }
        };
        let records: Vec<_> = (0..1000).map(record).collect();
        let sum = Sum::fit(&records, 2, &FusionSettings::default()).unwrap();
        let confidence = sum.calibrate(&vec![scale, 0.0].into()).unwrap()[0];
        assert!((confidence - 0.8).abs() < 0.005, "{confidence} at a scale of {scale}");
    }
}

#[test]
fn bad_input_is_refused() {
    let (records, defaults) = (worked_records(), FusionSettings::default());
    let combiners = Combiners::fit(&records, 2, 2, &defaults).unwrap();
    for fusion in Fusion::ALL {
        let fuse =
            |scores| combiners.get(fusion).combine(&[guessing(0, None), scoring(scores)].map(Some));
        assert!(matches!(fuse(&[0.0; 3]), Err(Error::Length { actions: 2, found: 3, .. })));
        assert!(matches!(fuse(&[0.0, f32::NAN]), Err(Error::NotFinite { action: 1, .. })));
    }
    assert!(matches!(ViewBayes::fit(&records, 2, 1, &defaults), Err(Error::Index { .. })));
    assert_eq!(Bayes::fit(&[], 0, &defaults), Err(Error::NoActions));
    let stray = [Record { action: 2, opinion: guessing(0, None) }];
    assert!(matches!(Sum::fit(&stray, 2, &defaults), Err(Error::Index { index: 2, .. })));
    for priors in [vec![1.0], vec![0.0, 0.0], vec![2.0, -1.0], vec![1.0, f32::NAN]] {
        let settings = FusionSettings { priors: Some(priors), ..defaults.clone() };
        assert!(Combiners::fit(&records, 2, 2, &settings).is_err());
    }
    assert!(Bayes::fit(&records, 2, &FusionSettings { smoothing: -1.0, ..defaults }).is_err());
    for table in ["[]", "[[1, 0]]", "[[1, 0], [0.5, 0.6]]", "[[1, 0], [2, -1]]"] {
        assert!(serde_json::from_str::<Bayes>(table).is_err(), "{table}");
    }
    let ragged = r#"{"any_view": [[1]], "by_view": [[[1, 0], [0, 1]]]}"#;
    assert!(serde_json::from_str::<ViewBayes>(ragged).is_err());
    assert!(serde_json::from_str::<Sum>(r#"{"sharpness": 0, "priors": [1]}"#).is_err());
}

#[test]
fn names_are_the_same_in_text_and_in_serde() {
    for fusion in Fusion::ALL {
        assert_eq!(serde_json::to_value(fusion).unwrap(), fusion.to_string());
        assert_eq!(fusion.name().parse(), Ok(fusion));
    }
    assert!("mean".parse::<Fusion>().is_err());
}

fn opinions(most: usize) -> impl Strategy<Value = Vec<Opinion>> {
    let views = vec(prop::option::of(0..VIEWS), most);
    (strategies::score_table(most, ACTIONS), views).prop_map(|(table, views)| {
        table.into_iter().zip(views).map(|(scores, view)| Opinion { scores, view }).collect()
    })
}

fn combiners() -> impl Strategy<Value = Combiners> {
    let priors = prop::option::of(vec(0.01..1.0_f32, ACTIONS));
    let smoothing = prop_oneof![Just(0.0), 0.0..5.0_f32];
    (opinions(40), vec(0..ACTIONS, 0..40), priors, smoothing).prop_map(|drawn| {
        let (opinions, actions, priors, smoothing) = drawn;
        let record = |(opinion, action)| Record { action, opinion };
        let records: Vec<_> = opinions.into_iter().zip(actions).map(record).collect();
        Combiners::fit(&records, ACTIONS, VIEWS, &FusionSettings { priors, smoothing }).unwrap()
    })
}

fn all_answers(combiners: &Combiners, cameras: &[Option<Opinion>]) -> [Option<Scores>; 4] {
    Fusion::ALL.map(|fusion| combiners.get(fusion).combine(cameras).unwrap())
}

fn cameras() -> impl Strategy<Value = Vec<Option<Opinion>>> {
    opinions(9).prop_map(|opinions| opinions.into_iter().map(Some).collect())
}

proptest! {
    #![proptest_config(strategies::seeded(128))]

    #[test]
    fn camera_order_never_matters(
        combiners in combiners(),
        (listed, shuffled) in cameras().prop_flat_map(|c| (Just(c.clone()), Just(c).prop_shuffle())),
    ) {
        prop_assert_eq!(all_answers(&combiners, &listed), all_answers(&combiners, &shuffled));
    }

    #[test]
    fn posteriors_sum_to_one(combiners in combiners(), cameras in cameras()) {
        let answers = all_answers(&combiners, &cameras).map(Option::unwrap);
        let rows = combiners.bayes.by_view().iter().flat_map(Bayes::table);
        for posterior in answers.iter().chain(rows) {
            prop_assert!(posterior.len() == ACTIONS && posterior.iter().all(|&p| p >= 0.0));
            prop_assert!((posterior.iter().sum::<f32>() - 1.0).abs() < 1e-5);
        }
    }

    #[test]
    fn a_blind_camera_changes_nothing(combiners in combiners(), cameras in cameras(), at: usize) {
        let mut more = cameras.clone();
        more.insert(at % (cameras.len() + 1), None);
        prop_assert_eq!(all_answers(&combiners, &more), all_answers(&combiners, &cameras));
        prop_assert_eq!(all_answers(&combiners, &[None, None]), [None, None, None, None]);
    }

    #[test]
    fn without_records_one_camera_is_believed(cameras in opinions(1)) {
        let combiners = Combiners::fit(&[], ACTIONS, VIEWS, &FusionSettings::default()).unwrap();
        for answer in all_answers(&combiners, &[Some(cameras[0].clone())]) {
            prop_assert_eq!(answer.unwrap().best(), cameras[0].scores.best());
        }
    }

    #[test]
    fn combiners_survive_storage(combiners in combiners()) {
        let text = serde_json::to_string(&combiners).unwrap();
        prop_assert_eq!(serde_json::from_str::<Combiners>(&text).unwrap(), combiners);
    }

    #[test]
    fn the_filter_gives_a_commonest_answer_and_changes_only_when_outvoted(
        answers in vec(0..3_u8, 0..60),
        length in 0..12_usize,
    ) {
        let (mut filter, mut previous) = (MajorityFilter::new(length), None);
        for (index, &answer) in answers.iter().enumerate() {
            let recent = &answers[(index + 1).saturating_sub(length.max(1))..=index];
            let count = |value| recent.iter().filter(|&&other| other == value).count();
            let output = filter.push(answer);
            prop_assert!((0..3).all(|other| count(output) >= count(other)));
            if let Some(previous) = previous.replace(output) {
                prop_assert!(output == previous || count(output) > count(previous));
            }
        }
        filter.reset();
        prop_assert_eq!(filter.push(9), 9);
    }
}
