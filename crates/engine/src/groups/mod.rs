//! Groups: conversations whose members come and go.

mod create;
mod group;
mod members;
mod rights;
mod stays;

pub(crate) use self::{
    create::create,
    group::{PROFILE, Profile},
    members::{add_members, leave, members, of_user, remove_members},
    rights::not_a_member,
};
