use serde::{Deserialize, Serialize};

/// A point in the order of commits: which stamps had been committed, and which had not.
///
/// The rows written since are those that match `stamp >= $next OR stamp = ANY($pending)`. One number would do for
/// SQLite, but PostgreSQL's transactions commit out of order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// No stamp from this one on had been committed.
    pub next: i64,
    /// The stamps below `next` whose transactions were still open.
    pub pending: Vec<i64>,
}
