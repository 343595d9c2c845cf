//! Asking MCP servers for their tools, with no host in between.

use std::collections::HashMap;
use std::process::Stdio;
use std::time::Duration;
use std::{panic, thread};

use agent_host::process::{Cancel, Process};
use agent_host::{Folders, McpServer, Patience, Scratch, Transport};
use rmcp::model::{ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use serde_json::Value;

use crate::declaration::Declaration;
use crate::inventory::Tool;
use crate::{Error, Inventory, Origin, Source};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What a server gives a host to put in the context.
struct Offer {
    tools: Vec<Value>,
    instructions: Option<String>,
}

impl Inventory {
    /// Starts or connects to each server and reads every page of its tools. The servers' own
    /// instructions, which most hosts add to the system prompt, are the shared text.
    ///
    /// # Errors
    /// When a server fails or hangs; the message quotes its error output.
    pub fn list(servers: &[McpServer], patience: &Patience) -> Result<Self, Error> {
        McpServer::check_names(servers)?;
        let offers: Vec<_> = thread::scope(|scope| {
            let asking: Vec<_> =
                servers.iter().map(|server| scope.spawn(|| ask(server, patience))).collect();
            asking
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect()
        });
        let mut inventory = Self::new(Source::new(Origin::Servers), Vec::new(), Vec::new());
        for (server, offer) in servers.iter().zip(offers) {
            let offer = offer?;
            let tools = Declaration::read_all(&offer.tools)?.into_iter().map(Tool::declared);
            inventory
                .tools
                .extend(tools.map(|tool| Tool { server: Some(server.name.clone()), ..tool }));
            inventory.shared.extend(offer.instructions);
        }
        Ok(inventory)
    }
}

/// Hosts do not say why a server failed. If the server did not either, asking it shows why.
#[cfg(feature = "live")]
pub(crate) fn explain(
    error: agent_host::Error,
    servers: &[McpServer],
    patience: &Patience,
) -> agent_host::Error {
    if let agent_host::Error::ServerMissing { server: name, output, .. } = &error
        && output.is_empty()
        && let Some(server) = servers.iter().find(|server| server.name == *name)
        && let Err(cause) = ask(server, patience)
    {
        return cause;
    }
    error
}

fn ask(server: &McpServer, patience: &Patience) -> Result<Offer, agent_host::Error> {
    let scratch = Scratch::new()?;
    let folders = scratch.folders();
    let attempt = |lifecycle| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(connect(server, folders, lifecycle, patience))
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
        if patience.cancel.is_cancelled() {
            return agent_host::Error::Cancelled;
        }
        let what =
            format!("the MCP server `{}` gave no tools ({})", server.name, describe(&failure));
        agent_host::Error::failed(what, &server.error_output(folders))
    })
}

async fn connect(
    server: &McpServer,
    folders: &Folders,
    lifecycle: ClientLifecycleMode,
    patience: &Patience,
) -> Result<Offer, Failure> {
    if let Transport::Http { url, headers } = &server.transport {
        let headers = headers.iter().map(|(name, value)| Ok((name.try_into()?, value.try_into()?)));
        let headers = headers.collect::<Result<HashMap<_, _>, Failure>>()?;
        let config =
            StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers);
        #[expect(deprecated, reason = "the default provider is a large C library to build")]
        let cryptography = rustls::crypto::ring::default_provider();
        // This fails only if the program has already chosen one, which serves as well.
        _ = cryptography.install_default();
        // A redirect could carry the headers, which hold keys, to another site.
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::custom(same_origin))
            .build()?;
        let transport = StreamableHttpClientTransport::with_client(client, config);
        return within(patience, converse(transport, lifecycle)).await;
    }

    let launcher = server.launcher(folders)?.unwrap_or_default();
    let (program, args) = launcher.split_first().ok_or("it has no command")?;
    let (command, lifeline) =
        Process::new(program).args(args).grace(Duration::from_secs(1)).supervised()?;
    let mut child = tokio::process::Command::from(command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let pipes = child.stdout.take().zip(child.stdin.take()).ok_or("it has no pipes")?;
    let offer = within(patience, converse(pipes, lifecycle)).await;
    drop(lifeline);
    child.wait().await?;
    offer
}

fn same_origin(attempt: reqwest::redirect::Attempt<'_>) -> reqwest::redirect::Action {
    const MOST_REDIRECTS: usize = 5;
    let earlier = attempt.previous();
    let stays = earlier.iter().all(|url| url.origin() == attempt.url().origin());
    if stays && earlier.len() <= MOST_REDIRECTS { attempt.follow() } else { attempt.stop() }
}

async fn converse<E: std::error::Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<rmcp::RoleClient, E, A>,
    lifecycle: ClientLifecycleMode,
) -> Result<Offer, Failure> {
    let mut identity = ClientConfig::default();
    identity.client_info = Implementation::new("toolgauge", env!("CARGO_PKG_VERSION"));
    let client = identity.serve_with_lifecycle(transport, lifecycle).await?;
    let about = client.peer_info();
    let tools = client.list_all_tools().await?;
    // The tools are in hand, so a server that parts badly is no failure.
    _ = client.cancel().await;
    Ok(Offer {
        tools: tools.iter().map(serde_json::to_value).collect::<Result<_, _>>()?,
        instructions: about.and_then(|about| about.instructions.clone()),
    })
}

async fn within(
    patience: &Patience,
    work: impl Future<Output = Result<Offer, Failure>>,
) -> Result<Offer, Failure> {
    tokio::select! {
        offer = work => offer,
        () = cancelled(&patience.cancel) => Err("interrupted".into()),
        () = tokio::time::sleep(patience.timeout) => {
            Err(format!("no answer within {} s", patience.timeout.as_secs_f64()).into())
        }
    }
}

async fn cancelled(cancel: &Cancel) {
    while !cancel.is_cancelled() {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// The innermost cause. The SDK's outer messages name its own types.
fn describe(failure: &Failure) -> String {
    let outer: &dyn std::error::Error = match failure.downcast_ref() {
        Some(ClientInitializeError::TransportError { error, .. }) => {
            match error.error.downcast_ref() {
                // Its own message quotes the URL, which may hold a key.
                Some(StreamableHttpError::<reqwest::Error>::Client(error)) => error,
                _ => &*error.error,
            }
        }
        Some(ClientInitializeError::ConnectionClosed(_)) => {
            return "it closed the connection".into();
        }
        _ => &**failure,
    };
    let causes = std::iter::successors(Some(outer), |&error| error.source());
    causes.last().unwrap_or(outer).to_string()
}
