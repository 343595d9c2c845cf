//! Which logs must be billed together.
//!
//! A fork that repeats nothing still pays for the history that it begins with. Its causes are in
//! the log that it was forked from.

use foldhash::HashMap;
use session_model::{Conversation, Corpus, Host};

/// The index of each log of a lineage, with those of its ancestors first.
pub(crate) type Lineage = Vec<usize>;

/// The id by which a fork names `conversation`.
pub(crate) fn name_of(conversation: &Conversation) -> (Host, &str) {
    (conversation.host, conversation.subagent.as_ref().unwrap_or(&conversation.session))
}

/// The conversation that `conversation` was forked from.
pub(crate) fn parent_of(conversation: &Conversation) -> Option<(Host, &str)> {
    Some((conversation.host, conversation.inherits.as_deref().filter(|id| !id.is_empty())?))
}

/// Every log, in exactly one lineage.
pub(crate) fn lineages(corpus: &Corpus) -> Vec<Lineage> {
    let conversations = || {
        let files = corpus.files.iter().enumerate();
        files.flat_map(|(index, file)| file.conversations.iter().map(move |one| (index, one)))
    };
    let mut homes: HashMap<_, Option<usize>> =
        conversations().filter_map(|(_, one)| Some((parent_of(one)?, None))).collect();
    if homes.is_empty() {
        return (0..corpus.files.len()).map(|index| vec![index]).collect();
    }
    // A stream and its transcript share a name, and the longer tells more.
    let size = |index: usize| corpus.files[index].size;
    for (index, one) in conversations() {
        if let Some(home) = homes.get_mut(&name_of(one)) {
            *home = home.filter(|&other| size(other) >= size(index)).or(Some(index));
        }
    }
    let mut in_time: Vec<_> = (0..corpus.files.len()).collect();
    in_time.sort_by_key(|&index| corpus.files[index].span);

    let (mut lineages, mut lineage_of) = (Vec::<Lineage>::new(), vec![None; corpus.files.len()]);
    for index in in_time {
        let parents = corpus.files[index].conversations.iter().filter_map(parent_of);
        let joined = parents.filter_map(|parent| homes[&parent]).find_map(|home| lineage_of[home]);
        let lineage = joined.unwrap_or_else(|| {
            lineages.push(Vec::new());
            lineages.len() - 1
        });
        lineages[lineage].push(index);
        lineage_of[index] = Some(lineage);
    }
    lineages
}
