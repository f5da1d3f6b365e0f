//! A stream of events in little room. Consecutive seqs fold into one run with a digest of their content, so memory
//! grows with the breaks in a stream and not with its length, and yet no gap, repeat or swap is hidden.

use std::hash::{DefaultHasher, Hash, Hasher};

use hongyan_protocol::Seq;

use super::history::Entry;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Trace(Vec<Run>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Run {
    pub(super) first: Seq,
    pub(super) last: Seq,
    /// The wrapping sum of each event's [`digest`], so that any stretch of a log has its own by one subtraction.
    pub(super) digest: u64,
}

impl Trace {
    pub(super) fn push(&mut self, seq: Seq, entry: Entry) {
        let digest = digest(seq, entry);
        match self.0.last_mut() {
            Some(run) if run.last + 1 == seq => (run.last, run.digest) = (seq, run.digest.wrapping_add(digest)),
            _ => self.0.push(Run { first: seq, last: seq, digest }),
        }
    }

    /// In the order of arrival.
    pub(super) fn runs(&self) -> &[Run] {
        &self.0
    }

    /// The seq that came last, or 0.
    pub(super) fn last(&self) -> Seq {
        self.0.last().map_or(0, |run| run.last)
    }

    pub(super) fn events(&self) -> usize {
        self.0.iter().map(|run| (run.last - run.first + 1) as usize).sum()
    }
}

impl FromIterator<(Seq, Entry)> for Trace {
    fn from_iter<I: IntoIterator<Item = (Seq, Entry)>>(events: I) -> Self {
        let mut trace = Self::default();
        events.into_iter().for_each(|(seq, entry)| trace.push(seq, entry));
        trace
    }
}

pub(super) fn digest(seq: Seq, entry: Entry) -> u64 {
    let mut hasher = DefaultHasher::new();
    (seq, entry).hash(&mut hasher);
    hasher.finish()
}
