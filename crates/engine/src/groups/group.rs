//! A group, as loaded for one caller's write.

use const_format::formatcp;
use hongyan_protocol::{
    Code, Data, Id, Line, Seq,
    conversations::Conversation,
    events::EventType,
    groups::{History, Join, Style},
};
use hongyan_store::{FromRow, Named, Row, Tx, width};
use serde::{Deserialize, Serialize};

use super::rights::Standing;
use crate::{
    Engine,
    access::Actor,
    conversations::{self, Appender, Content, Entry, Log, MEMBER, Member, Viewer},
    db::Write,
    delivery::Audience,
    error::{Reply, Result},
};

pub(crate) const PROFILE: &str = "g.name, g.data, g.style, g.join_rule, g.history, g.member_count";

/// What every member sees of a group. A former member keeps a copy, as JSON, from when they left.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub(crate) name: Line,
    pub(crate) data: Option<Data>,
    pub(crate) style: Style,
    pub(crate) join: Join,
    pub(crate) history: History,
    pub(crate) member_count: i64,
}

impl FromRow for Profile {
    const WIDTH: usize = width(PROFILE);

    fn read(row: &mut Row<'_>) -> hongyan_store::Result<Self> {
        let (name, data, Named(style), Named(join), Named(history), member_count) = row.take()?;
        Ok(Self { name, data, style, join, history, member_count })
    }
}

pub(super) struct Group {
    pub(super) actor: Actor,
    pub(super) standing: Standing,
    pub(super) log: Log,
    pub(super) profile: Profile,
}

impl Group {
    /// Runs `change` under the group's lock, and answers with the conversation as the caller then sees it.
    pub(super) async fn change(
        engine: Engine,
        actor: Actor,
        id: Id,
        change: impl Fn(&mut Write<'_, '_>, &mut Self) -> Result<()> + Send + 'static,
    ) -> Reply<Conversation> {
        let change = engine.write([conversations::lock(actor.app, &id)], move |write| {
            let mut group = Self::load(write, &actor, &id)?;
            change(write, &mut group)?;
            conversations::summarise_one(write, actor.user.as_ref(), group.log.key)
        });
        change.await
    }

    pub(super) fn load(tx: &mut Tx<'_>, actor: &Actor, id: &Id) -> Result<Self> {
        let Viewer { log, member } = Viewer::load(tx, actor, id)?;
        let profile = tx
            .optional(formatcp!("SELECT {PROFILE} FROM group_profiles g WHERE g.conversation = $1"), (log.key,))?
            .ok_or_else(|| Code::InvalidParams.because("this conversation is not a group").at("conversation"))?;
        let standing =
            member.map_or(Standing::Backend, |member| member.role.map_or(Standing::Outside, Standing::Member));
        Ok(Self { actor: actor.clone(), standing, log, profile })
    }

    /// Each user's row, if they are or ever were a member.
    pub(super) fn members(&self, tx: &mut Tx<'_>, users: &[Id]) -> Result<Vec<Option<Member>>> {
        const LOAD: &str = formatcp!("SELECT {MEMBER} FROM members m WHERE m.conversation = $1 AND m.user_id = $2");
        Ok(tx.optional_each(LOAD, users.iter().map(|user| (self.log.key, user)))?)
    }

    /// Logs what the caller has done, and to whom.
    pub(super) fn append(&mut self, write: &mut Write<'_, '_>, kind: EventType, users: Vec<Id>) -> Result<Seq> {
        let content = Content { users, ..Content::default() };
        let entry = Entry { kind, sender: self.actor.user.clone(), client_id: None, content };
        let to = Audience::Group(self.log.key);
        Appender::append_one(write, &mut self.log, entry, to)
    }

    pub(super) fn count_members(&mut self, write: &mut Write<'_, '_>, change: i64) -> Result<()> {
        self.profile.member_count += change;
        const COUNT: &str = "UPDATE group_profiles SET member_count = $2 WHERE conversation = $1";
        write.execute(COUNT, (self.log.key, self.profile.member_count))?;
        Ok(())
    }
}
