//! The names of nodes.

use core::fmt::NumBuffer;
use std::borrow::Cow;
use std::cmp::Ordering;

use foldhash::HashMap;
use rayon::prelude::*;
use synch_traits::Error;
use synch_traits::limits::MAX_NODES;

use crate::{Problem, number};

/// Every node's label, least first: numbers by value, then other text by its characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Labels {
    /// The integers from 0 up to, and without, this count.
    Indices(usize),
    /// Other integers.
    Integers(Vec<i64>),
    /// Labels of which some are not plain integers.
    Text(Vec<String>),
}

impl Labels {
    /// The number of nodes.
    pub fn len(&self) -> usize {
        match self {
            Self::Indices(count) => *count,
            Self::Integers(labels) => labels.len(),
            Self::Text(labels) => labels.len(),
        }
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A node's label. Like indexing, it may panic past the last node.
    pub fn get(&self, node: usize) -> Cow<'_, str> {
        match self {
            Self::Indices(_) => node.to_string().into(),
            Self::Integers(labels) => labels[node].to_string().into(),
            Self::Text(labels) => labels[node].as_str().into(),
        }
    }

    /// The node that has a label.
    pub fn find(&self, label: &str) -> Option<usize> {
        match self {
            Self::Indices(count) => integer(label)?.try_into().ok().filter(|node| node < count),
            Self::Integers(labels) => labels.binary_search(&integer(label)?).ok(),
            Self::Text(labels) => {
                let wanted = Rank::of(label);
                labels.binary_search_by(|label| Rank::of(label).compare(&wanted)).ok()
            }
        }
    }

    /// The labels as integers, if all are. Ids past 63 bits, and padded ones, are held as text.
    pub(crate) fn integers(&self) -> Option<Vec<i128>> {
        match self {
            Self::Indices(count) => Some((0..*count as i128).collect()),
            Self::Integers(labels) => Some(labels.iter().map(|&label| label.into()).collect()),
            Self::Text(labels) => labels.iter().map(|label| label.parse().ok()).collect(),
        }
    }
}

/// The integer that prints as `label`.
fn integer(label: &str) -> Option<i64> {
    label.parse().ok().filter(|&value: &i64| value.format_into(&mut NumBuffer::new()) == label)
}

/// A label's place in the order.
struct Rank<'a> {
    value: f64,
    /// Tells apart the integers that share one `f64`.
    exact: i128,
    text: &'a str,
}

impl<'a> Rank<'a> {
    fn of(text: &'a str) -> Self {
        let value = number::parse(text.as_bytes()).unwrap_or(f64::INFINITY);
        Self { value, exact: text.parse().unwrap_or(i128::MAX), text }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let by_value = self.value.total_cmp(&other.value);
        by_value.then_with(|| (self.exact, self.text).cmp(&(other.exact, other.text)))
    }
}

/// Keys from here up stand for text. Those below are the small integers themselves, which most
/// files use and which need no hashing.
const FIRST_TEXT_KEY: u32 = 1 << 31;

/// A list of labels with repeats, to be turned into node numbers.
///
/// ```
/// use synch_io::{LabelList, Labels};
///
/// let mut list = LabelList::default();
/// [70, -3, 70, 1 << 40].into_iter().for_each(|label| list.push_integer(label));
/// let (labels, nodes) = list.finish()?;
/// assert_eq!(labels, Labels::Integers(vec![-3, 70, 1 << 40]));
/// assert_eq!(nodes, [1, 0, 1, 2]);
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct LabelList {
    keys: Vec<u32>,
    /// Each is UTF-8.
    texts: HashMap<Box<[u8]>, u32>,
}

impl LabelList {
    /// Appends an integer, which is the same label as its decimal text.
    #[inline]
    pub fn push_integer(&mut self, label: i64) {
        match u32::try_from(label) {
            Ok(key) if key < FIRST_TEXT_KEY => self.keys.push(key),
            _ => self.push_text(label.format_into(&mut NumBuffer::new())),
        }
    }

    /// Appends a label.
    pub fn push_text(&mut self, label: &str) {
        let key =
            small_integer(label.as_bytes()).unwrap_or_else(|| self.text_key(label.as_bytes()));
        self.keys.push(key);
    }

    fn text_key(&mut self, label: &[u8]) -> u32 {
        self.texts.get(label).copied().unwrap_or_else(|| {
            let key = FIRST_TEXT_KEY.saturating_add(self.texts.len() as u32);
            self.texts.insert(label.into(), key);
            key
        })
    }

    pub(crate) fn append(&mut self, part: &LabelPart) {
        let start = self.keys.len();
        self.keys.extend_from_slice(&part.keys);
        let mut from = 0;
        for &(place, to) in &part.texts {
            self.keys[start + place] = self.text_key(&part.text[from..to]);
            from = to;
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.keys.len()
    }

    /// The distinct labels, and for each label in the list its place among them.
    pub fn finish(self) -> Result<(Labels, Vec<u32>), Error> {
        let Self { mut keys, texts } = self;
        let integers = number_integers(&mut keys);
        Error::check_limit("nodes", (integers.len() + texts.len()) as u128, MAX_NODES)?;
        if texts.is_empty() {
            let labels = match integers.last() {
                Some(&last) if last as usize >= integers.len() => {
                    Labels::Integers(integers.into_iter().map(i64::from).collect())
                }
                _ => Labels::Indices(integers.len()),
            };
            return Ok((labels, keys));
        }
        let count = integers.len() as u32;
        let slot =
            |key: u32| key.checked_sub(FIRST_TEXT_KEY).map_or(key, |text| count + text) as usize;
        let mut names: Vec<String> = integers.iter().map(u32::to_string).collect();
        names.resize(names.len() + texts.len(), String::new());
        texts
            .into_iter()
            .for_each(|(text, key)| names[slot(key)] = String::from_utf8_lossy(&text).into());
        let order = sorted_order(&names);
        let mut nodes = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&slot, node)| nodes[slot] = node);
        keys.iter_mut().for_each(|key| *key = nodes[slot(*key)]);
        let names: Vec<_> = order.iter().map(|&slot| std::mem::take(&mut names[slot])).collect();
        let integers: Option<_> = names.iter().map(|name| integer(name)).collect();
        Ok((integers.map_or(Labels::Text(names), Labels::Integers), keys))
    }

    /// The labels in their order, for a table that has one row for each node.
    pub(crate) fn into_distinct(self) -> Result<Vec<String>, Problem> {
        let (labels, nodes) = self.finish()?;
        let mut seen = vec![false; labels.len()];
        let name = |node: u32| {
            let label = labels.get(node as usize).into_owned();
            let is_repeat = std::mem::replace(&mut seen[node as usize], true);
            if is_repeat { Err(Problem::RepeatedNode { label }) } else { Ok(label) }
        };
        nodes.into_iter().map(name).collect()
    }
}

fn sorted_order(names: &[String]) -> Vec<usize> {
    let mut ranks: Vec<_> = names.iter().map(|name| Rank::of(name)).enumerate().collect();
    ranks.par_sort_unstable_by(|(_, a), (_, b)| a.compare(b));
    ranks.into_iter().map(|(slot, _)| slot).collect()
}

/// Replaces each key that is an integer by its place among those, and returns them in order.
fn number_integers(keys: &mut [u32]) -> Vec<u32> {
    let integers = || keys.iter().copied().filter(|&key| key < FIRST_TEXT_KEY);
    let span = integers().max().map_or(0, |largest| largest as usize + 1);
    if span > 4 * keys.len() {
        let mut places: HashMap<u32, u32> = integers().map(|key| (key, 0)).collect();
        let mut distinct: Vec<_> = places.keys().copied().collect();
        distinct.sort_unstable();
        places.extend(distinct.iter().copied().zip(0..));
        keys.iter_mut().for_each(|key| *key = places.get(key).copied().unwrap_or(*key));
        return distinct;
    }
    let mut present = vec![false; span];
    integers().for_each(|key| present[key as usize] = true);
    let distinct: Vec<_> = (0..span as u32).filter(|&key| present[key as usize]).collect();
    if distinct.len() < span {
        let mut places = vec![0; span];
        distinct.iter().zip(0..).for_each(|(&key, place)| places[key as usize] = place);
        keys.iter_mut().for_each(|key| *key = places.get(*key as usize).copied().unwrap_or(*key));
    }
    distinct
}

#[inline]
fn small_integer(label: &[u8]) -> Option<u32> {
    let padded = matches!(label, [b'0', _, ..]);
    let value =
        number::parse_digits(label).filter(|&value| value < FIRST_TEXT_KEY.into() && !padded);
    value.map(|value| value as u32)
}

/// The labels in one piece of a file, on their way into a [`LabelList`].
#[derive(Default)]
pub(crate) struct LabelPart {
    keys: Vec<u32>,
    /// For each label that is text: its place in `keys`, and its end in `text`.
    texts: Vec<(usize, usize)>,
    text: Vec<u8>,
}

impl LabelPart {
    pub(crate) fn len(&self) -> usize {
        self.keys.len()
    }

    /// Appends an integer, which is the same label as its decimal text.
    #[inline]
    pub(crate) fn push_integer(&mut self, label: i32) {
        match u32::try_from(label) {
            Ok(key) => self.keys.push(key),
            Err(_) => self.push_name(label.format_into(&mut NumBuffer::new()).as_bytes()),
        }
    }

    /// Appends a table's cell.
    #[inline]
    pub(crate) fn push_cell(&mut self, cell: &[u8]) -> Result<(), Problem> {
        // Such a cell has nothing to trim and no guard against formulas.
        let is_plain = matches!(cell, [b'0'..=b'z', .., b'0'..=b'z']) && cell.is_ascii();
        match small_integer(cell) {
            Some(key) => self.keys.push(key),
            None if is_plain => self.push_name(cell),
            None => self.push_text(label_in(cell)?),
        }
        Ok(())
    }

    /// Appends a numeric id of any length.
    #[inline]
    pub(crate) fn push_id(&mut self, word: &[u8]) -> Result<(), Problem> {
        match small_integer(word) {
            Some(key) => self.keys.push(key),
            None => self.push_text(&id(word)?),
        }
        Ok(())
    }

    fn push_text(&mut self, text: &str) {
        match small_integer(text.as_bytes()) {
            Some(key) => self.keys.push(key),
            None => self.push_name(text.as_bytes()),
        }
    }

    /// Appends UTF-8 that is no small integer.
    #[inline]
    fn push_name(&mut self, name: &[u8]) {
        self.text.extend_from_slice(name);
        self.texts.push((self.keys.len(), self.text.len()));
        self.keys.push(0);
    }
}

/// The label that a table's cell holds.
fn label_in(cell: &[u8]) -> Result<&str, Problem> {
    let bad = |expected| Problem::bad_value("a node's label", cell, expected);
    let text = str::from_utf8(cell).map_err(|_| bad("UTF-8; save the file that way"))?;
    Some(crate::table::unguarded(text.trim()))
        .filter(|text| !text.is_empty())
        .ok_or_else(|| bad("given"))
}

/// The label of a numeric id, which leading zeros do not change.
pub(crate) fn id(word: &[u8]) -> Result<String, Problem> {
    let value =
        parse_id(word).ok_or_else(|| Problem::bad_value("a node's id", word, "an integer"))?;
    Ok(value.to_string())
}

pub(crate) fn parse_id(word: &[u8]) -> Option<i128> {
    str::from_utf8(word).ok()?.parse().ok()
}
