//! Who may send what where: one query for the facts, and a pure function of them.

use const_format::formatcp;
use hongyan_protocol::{Code, Id, Millis, Seq, conversations::ConversationKind};
use hongyan_store::{FromRow, Row, Tx};

use super::Draft;
use crate::{
    conversations::{self, LOG, Log},
    error::{Reply, Result},
    groups, users,
};

/// All that a send depends on, read under its conversation's lock. Nothing is cached, so nothing can be stale.
pub(super) struct Facts {
    /// `None` before the first message.
    pub(super) log: Option<Log>,
    pub(super) sender: Option<Sender>,
    pub(super) membership: Option<Membership>,
    /// The seq and time of an earlier message with the same `client_id`.
    pub(super) original: Option<(Seq, Millis)>,
}

pub(super) struct Sender {
    pub(super) send_rate: Option<u32>,
}

pub(super) struct Membership {
    pub(super) is_present: bool,
    pub(super) peer: Option<Id>,
}

impl Facts {
    /// `None` for a draft whose app has been deleted.
    pub(super) fn load(tx: &mut Tx<'_>, drafts: &[&Draft]) -> Result<Vec<Option<Self>>> {
        const FACTS: &str = formatcp!(
            "SELECT {LOG}, u.app, u.send_rate, m.conversation, m.left_seq, m.peer, e.seq, e.created_at
             FROM apps a
             LEFT JOIN conversations c ON c.app = $1 AND c.id = $2
             LEFT JOIN users u ON u.app = $1 AND u.id = $3
             LEFT JOIN members m ON m.conversation = c.key AND m.user_id = $3
             LEFT JOIN events e ON e.sender = $3 AND e.conversation = c.key AND e.client_id = $4
             WHERE a.key = $1 AND a.id IS NOT NULL"
        );
        let params =
            drafts.iter().map(|it| (it.app, &it.conversation, it.sender.as_deref().unwrap_or(""), &it.client_id));
        Ok(tx.optional_each(FACTS, params)?)
    }

    pub(super) fn allow(&self, draft: &Draft) -> Reply<()> {
        if self.log.is_none() && draft.to.is_none() {
            return Err(conversations::unknown(&draft.conversation));
        }
        let Some(sender) = &draft.sender else { return Ok(()) };
        if self.sender.is_none() {
            return Err(users::unknown(sender).at("sender"));
        }
        let Some(log) = &self.log else { return Ok(()) };
        match (log.kind, &self.membership) {
            (ConversationKind::Group, _) if draft.by_backend => Ok(()),
            (_, None) if draft.by_backend => {
                Err(Code::NotAMember.because("the sender is not a side of this conversation").at("sender"))
            }
            (_, None) => Err(conversations::unknown(&draft.conversation)),
            (ConversationKind::System, _) => {
                Err(Code::Forbidden.because("only system messages go in this conversation"))
            }
            (_, Some(Membership { is_present: false, .. })) => Err(groups::not_a_member()),
            (_, Some(_)) => Ok(()),
        }
    }
}

impl FromRow for Facts {
    const WIDTH: usize = Log::WIDTH + 7;

    fn read(row: &mut Row<'_>) -> hongyan_store::Result<Self> {
        Ok(Self {
            log: row.take()?,
            sender: row.take::<Option<(i64, _)>>()?.map(|(_, send_rate)| Sender { send_rate }),
            membership: row
                .take::<Option<(i64, Option<Seq>, _)>>()?
                .map(|(_, left, peer)| Membership { is_present: left.is_none(), peer }),
            original: row.take()?,
        })
    }
}
