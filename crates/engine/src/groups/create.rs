use hongyan_protocol::{
    Code, Id,
    conversations::{Conversation, ConversationKind},
    events::EventType,
    groups::CreateGroup,
};
use hongyan_store::Named;

use super::{
    group::{Group, Profile},
    rights::Standing,
};
use crate::{
    Engine,
    access::Actor,
    conversations::{self, ConversationKey, Log},
    db::Write,
    error::{Reply, Result},
    users,
};

pub(crate) async fn create(engine: Engine, actor: Actor, params: CreateGroup) -> Reply<Conversation> {
    if params.owner.is_some() && actor.user.is_some() {
        return Err(Code::Forbidden.because("only the backend may name an owner").at("owner"));
    }
    let id = match &params.id {
        None => conversations::group_id(actor.user.as_ref(), params.client_id.as_ref()),
        Some(_) if !actor.has_api_key => {
            return Err(Code::Forbidden.because("only a call with the API key may choose a group's id").at("id"));
        }
        Some(id) if id.starts_with('~') => {
            return Err(Code::InvalidParams.because("ids that start with `~` are the server's own").at("id"));
        }
        Some(id) => id.clone(),
    };
    let create = engine.write([conversations::lock(actor.app, &id)], move |write| {
        let existing: Option<(ConversationKey, Option<Id>, Option<Id>)> = write.optional(
            "SELECT c.key, g.creator, g.client_id FROM conversations c JOIN group_profiles g ON g.conversation = c.key
             WHERE c.app = $1 AND c.id = $2",
            (actor.app, &id),
        )?;
        let key = match existing {
            None => insert(write, &actor, &id, &params)?,
            Some((key, creator, first @ Some(_))) if creator == actor.user && first == params.client_id => key,
            Some(_) => return Err(Code::Conflict.because(format!("the id `{id}` is taken")).at("id").into()),
        };
        conversations::summarise_one(write, actor.user.as_ref(), key)
    });
    create.await
}

fn insert(write: &mut Write<'_, '_>, actor: &Actor, id: &Id, params: &CreateGroup) -> Result<ConversationKey> {
    let members = params.members.as_deref().unwrap_or_default();
    users::require_all(write, actor.app, members, "members")?;
    if let Some(owner) = &params.owner {
        users::require(write, &actor.key_of(owner), "owner")?;
    }

    let log = Log::create(write, actor.app, id, ConversationKind::Group)?;
    let profile = Profile {
        name: params.name.clone(),
        data: params.data.clone(),
        style: params.style.unwrap_or_default(),
        join: params.join.unwrap_or_default(),
        history: params.history.unwrap_or_default(),
        member_count: 0,
    };
    let Profile { name, data, style, join, history, .. } = &profile;
    write.execute(
        "INSERT INTO group_profiles (conversation, name, data, style, join_rule, history, member_count, creator, client_id)
         VALUES ($1, $2, $3, $4, $5, $6, 0, $7, $8)",
        (log.key, name, data, Named(style), Named(join), Named(history), &actor.user, &params.client_id),
    )?;

    let owner = actor.user.as_ref().or(params.owner.as_ref());
    let mut group = Group { actor: actor.clone(), standing: Standing::Backend, log, profile };
    let founders = group.outsiders(write, owner.into_iter().chain(members))?;
    group.admit(write, EventType::GroupCreated, founders)?;
    if let Some(owner) = owner {
        group.make_owner(write, owner)?;
    }
    Ok(group.log.key)
}
