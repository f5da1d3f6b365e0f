//! What was acked is stored: once, where the ack said, and in the order sent. Nothing else is.

use std::collections::{HashMap, HashSet};

use hongyan_protocol::Seq;

use super::{Findings, Kind, ledger::Ledger};
use crate::faults::history::{Answer, Chat, DeviceHistory, Entry, History, Membership, MessageId, Outcome};

type Places = HashMap<MessageId, (Chat, Seq)>;

pub(super) fn check(history: &History, ledgers: &[Ledger], found: &mut Findings) {
    let places = stored_messages(history, ledgers, found);
    for device in &history.devices {
        answers_hold(device, &places, found);
        socket_order_holds(device, found);
        other_writes_hold(device, history, ledgers, found);
    }
    real_time_order_holds(history, found);
}

/// Finds each message in the logs, and checks its right to be there.
fn stored_messages(history: &History, ledgers: &[Ledger], found: &mut Findings) -> Places {
    // A refusal speaks for one attempt. An earlier one, held up on a frozen node, may still be stored afterwards.
    let storable = answers(history).filter(|answer| answer.outcome != Outcome::Refused || answer.was_retried());
    let storable: HashSet<_> = storable.map(|answer| (answer.message, answer.chat)).collect();
    let mut places = Places::new();
    for (chat, log) in history.logs.iter().enumerate() {
        for &(seq, entry) in &log.events {
            match entry {
                Entry::Message(id) if storable.contains(&(id, chat)) => {
                    let (_, first) = *places.entry(id).or_insert((chat, seq));
                    if first != seq {
                        found.add(Kind::Doubled, format!("message {id} is in chat {chat} at {first} and at {seq}"));
                    }
                    if !ledgers[chat].is_member_after(history.devices[id.device as usize].user, seq) {
                        found.add(Kind::Intruded, format!("message {id}, in chat {chat} at {seq}, is not a member's"));
                    }
                }
                Entry::Message(_) | Entry::Foreign => {
                    found.add(Kind::Invented, format!("chat {chat} holds {entry:?} at {seq}"));
                }
                Entry::Opening | Entry::Joined(_) | Entry::Left(_) => {}
            }
        }
    }
    places
}

fn answers_hold(device: &DeviceHistory, places: &Places, found: &mut Findings) {
    for &Answer { message, chat, outcome, repeat, .. } in &device.answers {
        if repeat && !matches!(outcome, Outcome::Duplicate(_)) {
            found.add(Kind::Forgotten, format!("message {message} was acked, and its retry was {outcome:?}"));
        }
        let Some(acked) = outcome.seq() else { continue };
        match places.get(&message) {
            None => found.add(Kind::Lost, format!("message {message} was acked in chat {chat} at {acked}")),
            Some(&(_, seq)) if seq != acked => {
                found.add(
                    Kind::Moved,
                    format!("message {message} was acked in chat {chat} at {acked}, and is at {seq}"),
                );
            }
            Some(_) => {}
        }
    }
}

/// Sends that one socket stored in one conversation are in the order written, though none waited for another's ack.
fn socket_order_holds(device: &DeviceHistory, found: &mut Findings) {
    let mut stored: Vec<_> = device.answers.iter().filter(|it| matches!(it.outcome, Outcome::Stored(_))).collect();
    stored.sort_unstable_by_key(|answer| (answer.socket, answer.chat, answer.written));
    for (a, b) in stored.iter().zip(stored.iter().skip(1)) {
        if (a.socket, a.chat) == (b.socket, b.chat) && a.outcome.seq() > b.outcome.seq() {
            let detail =
                format!("message {} was written before {} on one socket, and stored after", a.message, b.message);
            found.add(Kind::Reordered, detail);
        }
    }
}

/// A message that was acked before another was first written comes before it, whichever devices and nodes they used.
fn real_time_order_holds(history: &History, found: &mut Findings) {
    let mut acks: Vec<_> = answers(history).filter(|answer| answer.outcome != Outcome::Refused).collect();
    acks.sort_unstable_by_key(|ack| (ack.chat, ack.outcome.seq()));
    for in_chat in acks.chunk_by(|a, b| a.chat == b.chat) {
        // Of the messages so far in the log, the one that was begun last.
        let mut newest = in_chat[0];
        for &ack in in_chat {
            if ack.answered < newest.first_written {
                let detail =
                    format!("message {} was acked before {} was sent, and stored after", ack.message, newest.message);
                found.add(Kind::Reordered, detail);
            } else if ack.first_written > newest.first_written {
                newest = ack;
            }
        }
    }
}

fn other_writes_hold(device: &DeviceHistory, history: &History, ledgers: &[Ledger], found: &mut Findings) {
    for &Membership { chat, user, head, is_member } in &device.memberships {
        if head > ledgers[chat].head() || ledgers[chat].is_member_after(user, head) != is_member {
            let change = if is_member { "joining" } else { "leaving" };
            found.add(Kind::Lost, format!("user {user}'s {change} chat {chat} was acked at {head}"));
        }
    }
    for (chat, &acked) in &device.read {
        let read = history.fresh[device.user].read.get(chat).copied().unwrap_or(0);
        if read < acked {
            found.add(Kind::Lost, format!("user {} read chat {chat} through {acked}, and is at {read}", device.user));
        }
    }
}

fn answers(history: &History) -> impl Iterator<Item = &Answer> {
    history.devices.iter().flat_map(|device| &device.answers)
}
