use crate::{Conversation, Corpus, Error, Host, LogFile, Origin, Timestamp};

/// Which records to report. Whole files are still read, so context such as earlier searches holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// The earliest time, inclusive.
    pub since: Option<Timestamp>,
    /// The latest time, exclusive.
    pub until: Option<Timestamp>,
    /// The one host to keep.
    pub host: Option<Host>,
    /// Text that the model's name must contain, in any letter case.
    pub model: Option<String>,
    /// Text that the project's folder must contain, in any letter case.
    pub project: Option<String>,
    /// The one session to keep, with its subagents, or the one subagent.
    pub session: Option<String>,
    /// The tools whose calls to keep, in any letter case; all if it is empty. Requests stay whole.
    pub tools: Vec<String>,
}

impl Filter {
    /// The same filter, with the whole id of the session that it [names](Corpus::session_named).
    pub fn with_whole_session(self, corpus: &Corpus) -> Result<Self, Error> {
        let session = self.session.map(|shown| corpus.session_named(&shown).map(Into::into));
        Ok(Self { session: session.transpose()?, ..self })
    }

    /// Whether a record passes. One that lacks what the filter asks about does not.
    #[inline]
    pub fn admits(&self, file: &LogFile, origin: &Origin) -> bool {
        self.since.is_none_or(|since| origin.at.is_some_and(|at| at >= since))
            && self.until.is_none_or(|until| origin.at.is_some_and(|at| at < until))
            && self.admits_at_any_time(file, origin)
    }

    /// Whether a record passes but for its time, for measures that clip intervals to the window.
    #[inline]
    pub fn admits_at_any_time(&self, file: &LogFile, origin: &Origin) -> bool {
        self.admits_conversation(file.conversation(origin))
            && (self.model.is_none() || self.admits_model(file.model(origin)))
    }

    /// Whether a tool passes.
    pub fn admits_tool(&self, name: &str) -> bool {
        self.tools.is_empty()
            || self.tools.iter().any(|tool| tool.trim().eq_ignore_ascii_case(name))
    }

    /// Whether anything in a log may pass.
    pub fn admits_log(&self, file: &LogFile) -> bool {
        self.since.is_none_or(|since| file.span.is_some_and(|(_, last)| last >= since))
            && self.until.is_none_or(|until| file.earliest.is_some_and(|earliest| earliest < until))
            && file.conversations.iter().any(|one| self.admits_conversation(one))
            && (self.model.is_none() || file.models.iter().any(|one| self.admits_model(Some(one))))
    }

    /// Whether a conversation's host, project and session pass.
    #[inline]
    pub fn admits_conversation(&self, conversation: &Conversation) -> bool {
        self.host.is_none_or(|host| host == conversation.host)
            && self.session.as_ref().is_none_or(|id| {
                conversation.session == id || conversation.subagent.as_deref() == Some(id)
            })
            && contains(conversation.project.as_deref(), self.project.as_deref())
    }

    /// Whether a model passes.
    #[inline]
    pub fn admits_model(&self, model: Option<&str>) -> bool {
        contains(model, self.model.as_deref())
    }
}

#[inline]
fn contains(text: Option<&str>, wanted: Option<&str>) -> bool {
    let Some(wanted) = wanted.filter(|wanted| !wanted.is_empty()) else { return true };
    let mut windows = text.unwrap_or_default().as_bytes().windows(wanted.len());
    windows.any(|window| window.eq_ignore_ascii_case(wanted.as_bytes()))
}
