//! Asking MCP servers for their tools, with no host in between.

mod client;

use std::{panic, thread};

use agent_host::{McpServer, Scratch, WaitLimit};
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode};

use self::client::{Failure, connect, describe};
use crate::inventory::Tool;
use crate::tool_list::ToolList;
use crate::{Error, Inventory, Origin, Source};

/// What a server gives a host to put in the context.
struct Offer {
    list: ToolList,
    instructions: Option<String>,
}

impl Inventory {
    /// Starts or connects to each server and reads every page of its tools. Its instructions get a
    /// row of their own. A bad tool, cursor or later page is a [`Flaw`](crate::Flaw), and the rest
    /// is kept.
    ///
    /// # Errors
    /// When a server fails or hangs before its first page; the message quotes its error output.
    pub fn list(servers: &[McpServer], wait_limit: &WaitLimit) -> Result<Self, Error> {
        McpServer::check_names(servers)?;
        let offers: Vec<_> = thread::scope(|scope| {
            let asking: Vec<_> =
                servers.iter().map(|server| scope.spawn(|| ask(server, wait_limit))).collect();
            asking
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect()
        });
        let mut inventory = Self::new(Source::new(Origin::Servers), Vec::new(), Vec::new());
        for (server, offer) in servers.iter().zip(offers) {
            let offer = offer?;
            let (declarations, flaws) = offer.list.finish();
            let tools = declarations.into_iter().map(Tool::declared);
            inventory.flaws.extend(flaws);
            inventory
                .tools
                .extend(tools.map(|tool| Tool { server: Some(server.name.clone()), ..tool }));
            if let Some(text) = offer.instructions.filter(|text| !text.is_empty()) {
                inventory.undivided_prompt.get_or_insert_default().push(text.clone());
                inventory.tools.push(Tool::instructions(&server.name, text));
            }
        }
        Ok(inventory)
    }
}

/// Hosts seldom say why a server failed. Asking it may show why.
#[cfg(feature = "live")]
pub(crate) fn explain(
    error: agent_host::Error,
    servers: &[McpServer],
    wait_limit: &WaitLimit,
) -> Error {
    use agent_host::Error::{Failed, ServerMissing};

    /// A fault in how tools are written is repeated in each of them.
    const FLAWS_NAMED: usize = 10;
    let is_unexplained = match &error {
        ServerMissing { output, .. } => output.is_empty(),
        Failed { .. } => false,
        _ => return error.into(),
    };
    match Inventory::list(servers, wait_limit) {
        Err(cause) if is_unexplained => cause,
        Ok(Inventory { flaws, .. }) if !flaws.is_empty() => {
            let named: Vec<_> = flaws.iter().take(FLAWS_NAMED).map(ToString::to_string).collect();
            let what =
                format!("{error}\nWithout a host, the tools can be measured despite these flaws");
            agent_host::Error::failed(what, &named.join("\n")).into()
        }
        _ => error.into(),
    }
}

fn ask(server: &McpServer, wait_limit: &WaitLimit) -> Result<Offer, agent_host::Error> {
    let scratch = Scratch::new()?;
    let folders = scratch.folders();
    let attempt = |lifecycle| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut offer = Offer { list: ToolList::of_server(&server.name), instructions: None };
        if let Err(failure) =
            runtime.block_on(connect(server, folders, lifecycle, wait_limit, &mut offer))
        {
            if offer.list.pages == 0 || wait_limit.cancel.is_cancelled() {
                return Err(failure);
            }
            offer.list.fail(describe(&failure));
        }
        Ok(offer)
    };
    // Older servers break on a request that they do not know, so the handshake comes first. Only
    // a server that refuses it is asked in the way of the revisions that have none.
    let offer = attempt(ClientLifecycleMode::Initialize).or_else(|failure: Failure| {
        let Some(ClientInitializeError::JsonRpcError(_)) = failure.downcast_ref() else {
            return Err(failure);
        };
        let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
        attempt(ClientLifecycleMode::Discover { preferred_versions }).map_err(|_| failure)
    });
    offer.map_err(|failure| {
        if wait_limit.cancel.is_cancelled() {
            return agent_host::Error::Cancelled;
        }
        let what =
            format!("the MCP server `{}` gave no tools ({})", server.name, describe(&failure));
        agent_host::Error::failed(what, &server.error_output(folders))
    })
}
