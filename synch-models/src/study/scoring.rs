//! From what a method returns to its scores.

use synch_traits::{Assignment, CompactGroup, Error, Estimate};

use super::record::Record;
use crate::Instance;

/// What a method returns.
pub(super) enum Answer<G: CompactGroup> {
    Estimate(Box<Estimate<G>>),
    /// In the group or not.
    Blocks(Vec<G::Scalar>),
}

impl<G: CompactGroup> From<Estimate<G>> for Answer<G> {
    fn from(estimate: Estimate<G>) -> Self {
        Self::Estimate(Box::new(estimate))
    }
}

type Judge<'a, Guess, G> = dyn Fn(&Guess, &Assignment<G>) -> Result<f64, Error> + Send + Sync + 'a;

pub(super) enum Score<'a, G: CompactGroup> {
    OfElements(Box<Judge<'a, Assignment<G>, G>>),
    OfBlocks(Box<Judge<'a, [G::Scalar], G>>),
}

/// An error unless a table's column can have the name, and gives it back as it is.
pub(super) fn check_name(name: &str) -> Result<(), Error> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    if name != "loss" && name.split('_').all(is_word) {
        return Ok(());
    }
    let expected = "of lower case letters and digits, with underscores between words, and not loss";
    Err(Error::parameter("the name of a score", format!("{name:?}"), expected))
}

/// The `blank` record with every score that applies to the `answer`.
pub(super) fn scored<G: CompactGroup>(
    blank: &Record,
    answer: Answer<G>,
    Instance { measurements: data, truth, .. }: &Instance<G>,
    scores: &[(String, Score<'_, G>)],
) -> Result<Record, Error> {
    let takes_soft = scores.iter().any(|(_, score)| matches!(score, Score::OfBlocks(_)));
    let (estimate, blocks) = match answer {
        Answer::Estimate(estimate) => {
            data.check(&estimate.assignment)?;
            let blocks = estimate.assignment.blocks().to_vec();
            (Some(*estimate), blocks)
        }
        Answer::Blocks(blocks) => {
            match Assignment::from_blocks(data.group().clone(), blocks.clone()) {
                Err(Error::NotInGroup { distance, .. }) if takes_soft && distance.is_finite() => {
                    Error::check_size("block entries", blocks.len(), truth.blocks().len())?;
                    (None, blocks)
                }
                elements => (Some(Estimate::new(elements?, data)?), blocks),
            }
        }
    };
    let mut record = Record { converged: true, ..blank.clone() };
    if let Some(estimate) = &estimate {
        record.loss = Some(estimate.assignment.loss(truth)?);
        record.cost = Some(estimate.cost);
        record.converged = estimate.converged() && estimate.unsupported.is_empty();
        record.certified = estimate.certified();
    }
    for (name, score) in scores {
        let value = match (score, &estimate) {
            (Score::OfBlocks(score), _) => score(&blocks, truth)?,
            (Score::OfElements(score), Some(estimate)) => score(&estimate.assignment, truth)?,
            (Score::OfElements(_), None) => continue,
        };
        if !value.is_finite() {
            return Err(Error::Other(format!("the score {name} is {value}; it must be finite")));
        }
        record.scores.insert(name.clone(), value);
    }
    Ok(record)
}
