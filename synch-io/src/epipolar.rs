//! 1DSfM's `EGs.txt`: two cameras, a rotation by rows and a translation on each line.

use crate::dataset::{RowPart, Rows};
use crate::error::Fault;
use crate::text::{Lines, Text, Words};
use crate::{Dataset, Format, Layout, Problem, ReadOptions, number};

const FIELDS: usize = 14;

pub(crate) fn recognises(head: Lines<'_>) -> bool {
    let first = head.map(Words::new).find(|words| words.clone().next().is_some());
    first.is_some_and(|mut words| {
        words.clone().count() == FIELDS && words.all(|word| number::parse(word).is_some())
    })
}

pub(crate) fn read(text: Text<'_>, options: &ReadOptions) -> Result<Dataset, Fault> {
    let layout = Layout::spatial(options.group.as_ref())?;
    let mut rows = Rows::default();
    text.parse(parse, |part, _| Ok(rows.append(&part)?))?;
    Ok(rows.into_dataset(layout, Format::OneDSfm, &[])?)
}

fn parse(lines: &mut Lines<'_>) -> Result<RowPart, Problem> {
    let (mut part, mut numbers) = (RowPart::default(), Vec::new());
    for mut words in lines.map(Words::new) {
        let Some(first) = words.next() else { continue };
        part.labels.push_id(first)?;
        part.labels.push_id(words.next().ok_or_else(|| Problem::cut_off(1, FIELDS))?)?;
        words.numbers(2, &mut numbers)?;
        if 2 + numbers.len() != FIELDS {
            return Err(Problem::cut_off(2 + numbers.len(), FIELDS));
        }
        part.numbers.extend_from_slice(&numbers[..9]);
    }
    Ok(part)
}
