//! Whose rollout this is, and which of its lines are borrowed from elsewhere.
//!
//! A subagent may open with its parent's history, and an imported session with another agent's.
//! Those lines are left out. What a person's fork replays is read, and meets its original by identity.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::readers::Sink;
use crate::{EventKind, Identity, Json, Provenance, Timestamp};

const IMPORTED_TURN: &str = "external-import-turn-";

/// Far more forks of forks than anyone makes.
const MOST_ANCESTORS: usize = 256;

#[derive(Default)]
pub(super) struct Thread {
    id: Option<Identity>,
    /// The first thread of the line of forks that this one is in.
    pub(super) family: Identity,
    /// Whether its running totals may go on from another rollout's.
    pub(super) continues_totals: bool,
    /// Whether it has repeated another thread's header, and so that thread's history.
    replays: bool,
    /// Whether it rules on another thread's requests for approval.
    pub(super) is_guardian: bool,
    is_subagent: bool,
    headless: bool,
    effort: Option<Identity>,
    /// When its header was written, and when the thread was made.
    opened: Option<Timestamp>,
    born: Option<Timestamp>,
    ancestors: SmallVec<[Identity; 2]>,
    /// Whether anything has followed the header.
    under_way: bool,
    /// Whether it is known to have got past whatever it copied.
    has_own_turn: bool,
    /// The ordinal of its first own line, until that is reached.
    own_from: Option<u64>,
    inherited: bool,
    imported: bool,
}

impl Thread {
    /// Starts the conversation of a `session_meta`.
    pub(super) fn open(header: Json<'_>, sink: &mut Sink<'_>) -> Self {
        let [id, session, source, forked_from, parent, own_from] = header.pick([
            "id",
            "session_id",
            "source",
            "forked_from_id",
            "parent_thread_id",
            "subagent_history_start_ordinal",
        ]);
        let (id, agent) = (id.text(), source.get("subagent").or(source.get("internal")));
        let spawner = agent.get("thread_spawn").get("parent_thread_id");
        let is_subagent = agent.exists() || parent.exists();
        if is_subagent {
            let root = session.str().filter(|&session| session != id);
            sink.open(root.or(spawner.or(parent).str()).unwrap_or(id), Some(id));
        } else {
            sink.open(id, None);
        }
        let headless = source.text() == "exec" || header.get("originator").text() == "codex_exec";
        sink.conversation().attended = !headless;
        let base = forked_from.or(header.get("history_base").get("thread_id"));
        sink.conversation().inherits = base.str().map(Into::into);
        sink.set_cwd(header.get("cwd").str());
        sink.set_version(header.get("cli_version").str());
        sink.origin.provenance =
            if forked_from.exists() { Provenance::Fork } else { Provenance::Original };

        let ancestor = forked_from.or(spawner).str().map(Identity::of);
        Self {
            id: Some(Identity::of(id)),
            family: Identity::of(forked_from.str().unwrap_or(id)),
            continues_totals: forked_from.or(header.get("history_base")).exists(),
            is_guardian: agent.get("other").or(agent).text() == "guardian",
            is_subagent,
            headless,
            opened: sink.origin.at,
            born: minted(id).or(header.get("timestamp").timestamp()),
            ancestors: ancestor.into_iter().collect(),
            own_from: own_from.u64(),
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.id.is_some()
    }

    /// Whether a header belongs to this rollout. Codex writes its own again when a setting changes,
    /// and a fork repeats those of its ancestors. Any other opens the next log of a pipe.
    pub(super) fn takes_header(
        &mut self,
        header: Json<'_>,
        line_before: Option<Timestamp>,
        sink: &mut Sink<'_>,
    ) -> bool {
        let Some(own) = self.id else { return false };
        let id = Identity::of(header.get("id").text());
        if id == own {
            let starts_over = sink.origin.at == self.opened && line_before > self.opened;
            return !starts_over;
        }
        let is_known = self.ancestors.contains(&id);
        if self.under_way && (self.has_own_turn || !is_known) {
            return false;
        }
        if !self.under_way {
            self.family = id;
        }
        if !is_known && self.ancestors.len() < MOST_ANCESTORS {
            self.ancestors.push(id);
        }
        (self.replays, self.continues_totals) = (true, true);
        sink.conversation().inherits.take_if(|_| !self.is_subagent);
        sink.origin.provenance = Provenance::Fork;
        true
    }

    /// Moves on to a line that is no header.
    #[inline]
    pub(super) fn advance(&mut self, line: Json<'_>) {
        self.under_way = true;
        if let Some(own_from) = self.own_from {
            match line.get("ordinal").u64() {
                Some(ordinal) if ordinal < own_from => self.inherited = true,
                Some(_) => self.begin_own_history(),
                None => self.own_from = None,
            }
        }
    }

    /// Whether the current line tells of work that was done elsewhere.
    #[inline]
    pub(super) fn is_borrowed(&self) -> bool {
        self.inherited || self.imported
    }

    /// Whether history that another rollout also has was read as this one's.
    pub(super) fn may_have_copies(&self) -> bool {
        self.replays && !(self.is_subagent && self.has_own_turn)
    }

    /// Takes in a `turn_context`.
    pub(super) fn context(&mut self, context: Json<'_>, sink: &mut Sink<'_>) {
        let [cwd, model, approval, effort] =
            context.pick(["cwd", "model", "approval_policy", "effort"]);
        let effort = Identity::of(effort.text());
        if self.effort.replace(effort).is_some_and(|before| before != effort) {
            sink.emit(EventKind::SettingsChanged);
        }
        sink.set_cwd(cwd.str());
        sink.set_model(model.str());
        sink.conversation().attended = !self.headless && approval.text() != "never";
        self.enter_turn(context);
    }

    /// Copies get new stamps, but a turn's id and start still tell whether it is older than the
    /// thread. That also corrects a migrated rollout, whose own history is said to start at its end.
    pub(super) fn enter_turn(&mut self, turn: Json<'_>) {
        let id = turn.get("turn_id").text();
        self.imported = id.starts_with(IMPORTED_TURN);
        let Some(born) = self.born.filter(|_| !self.has_own_turn) else { return };
        let by_start = || {
            let second = i64::try_from(turn.get("started_at").u64()?).ok()?;
            Some(second.cmp(&(born.unix_millis() / 1000)))
        };
        let inherits = self.is_subagent && !self.ancestors.is_empty();
        match minted(id).map(|at| at.cmp(&born)).or_else(by_start) {
            Some(Ordering::Greater) => self.begin_own_history(),
            _ if self.own_from.is_some() => {}
            Some(Ordering::Less) => self.inherited = inherits,
            Some(Ordering::Equal) => self.inherited = false,
            // A context follows its turn's start, which has been judged.
            None => self.inherited &= turn.get("type").text().is_empty(),
        }
    }

    pub(super) fn leave_turn(&mut self) {
        self.imported = false;
    }

    fn begin_own_history(&mut self) {
        (self.has_own_turn, self.inherited, self.own_from) = (true, false, None);
    }
}

/// The time at which a version 7 UUID was made.
fn minted(id: &str) -> Option<Timestamp> {
    let is_version_7 = id.len() == 36 && id.get(13..15) == Some("-7");
    let part = |place| i64::from_str_radix(id.get(place).filter(|_| is_version_7)?, 16).ok();
    Some(Timestamp::from_unix_millis(part(0..8)? << 16 | part(9..13)?))
}
