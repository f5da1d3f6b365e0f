//! Who may do what in a group.

use hongyan_protocol::{
    Code, Error,
    groups::{Role, Style},
};

use crate::error::Reply;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Backend,
    Member(Role),
    Outside,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Action {
    SeeMembers,
    Invite,
    /// Remove a member who has this role.
    Remove(Role),
}

impl Standing {
    pub(super) fn may(self, action: Action, style: Style) -> Reply<()> {
        let role = match self {
            Self::Backend => return Ok(()),
            Self::Outside => return Err(not_a_member()),
            Self::Member(role) => role,
        };
        let (allowed, rule) = match action {
            Action::SeeMembers => return Ok(()),
            Action::Invite => (
                style == Style::Private || role >= Role::Admin,
                "only the owner and admins add members to a public group",
            ),
            Action::Remove(target) => (role > target, "only somebody of a higher role may remove a member"),
        };
        if allowed { Ok(()) } else { Err(Code::Forbidden.because(rule)) }
    }
}

pub(crate) fn not_a_member() -> Error {
    Code::NotAMember.because("you are not a member of this group")
}
