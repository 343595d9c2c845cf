//! One conversation with an MCP server, over stdio or HTTP.

use std::collections::HashMap;
use std::process::Stdio;
use std::time::Duration;

use agent_host::process::{Cancel, Process};
use agent_host::{Folders, McpServer, Transport, WaitLimit};
use rmcp::model::{ClientConfig, ClientRequest, CustomRequest, Implementation};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::json;

use super::Offer;
use crate::FlawKind;
use crate::tool_list::ToolList;

/// Past either of these, a list that goes on is taken to have no end.
const MOST_PAGES: usize = 2_000;
const MOST_TOOLS: usize = 10_000;

pub(super) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Fills `offer`, which keeps what came before any failure.
pub(super) async fn connect(
    server: &McpServer,
    folders: &Folders,
    lifecycle: ClientLifecycleMode,
    wait_limit: &WaitLimit,
    offer: &mut Offer,
) -> Result<(), Failure> {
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
        return within(wait_limit, converse(transport, lifecycle, offer)).await;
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
    let outcome = within(wait_limit, converse(pipes, lifecycle, offer)).await;
    drop(lifeline);
    child.wait().await?;
    outcome
}

fn same_origin(attempt: reqwest::redirect::Attempt<'_>) -> reqwest::redirect::Action {
    const MOST_REDIRECTS: usize = 5;
    let earlier = attempt.previous();
    let stays = earlier.iter().all(|url| url.origin() == attempt.url().origin());
    if stays && earlier.len() <= MOST_REDIRECTS { attempt.follow() } else { attempt.stop() }
}

async fn converse<E: std::error::Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    lifecycle: ClientLifecycleMode,
    offer: &mut Offer,
) -> Result<(), Failure> {
    let mut identity = ClientConfig::default();
    identity.client_info = Implementation::new("toolgauge", env!("CARGO_PKG_VERSION"));
    let client = identity.serve_with_lifecycle(transport, lifecycle).await?;
    offer.instructions = client.peer_info().and_then(|about| about.instructions.clone());
    let outcome = read_pages(&client, &mut offer.list).await;
    // The tools are in hand, so a server that parts badly is no failure.
    _ = client.cancel().await;
    outcome
}

/// The SDK's own listing refuses a page for one bad tool, and the list for one bad cursor.
async fn read_pages(server: &Peer<RoleClient>, list: &mut ToolList) -> Result<(), Failure> {
    while list.pages == 0 || list.next.is_some() {
        if list.pages >= MOST_PAGES || list.entries() >= MOST_TOOLS {
            list.note(FlawKind::Endless);
            list.next = None;
            break;
        }
        let params = list.next.as_ref().map_or(json!({}), |cursor| json!({"cursor": cursor}));
        let request = ClientRequest::CustomRequest(CustomRequest::new("tools/list", Some(params)));
        list.add_page(&serde_json::to_value(server.send_request(request).await?)?)?;
    }
    Ok(())
}

async fn within(
    wait_limit: &WaitLimit,
    work: impl Future<Output = Result<(), Failure>>,
) -> Result<(), Failure> {
    tokio::select! {
        outcome = work => outcome,
        () = cancelled(&wait_limit.cancel) => Err("interrupted".into()),
        () = tokio::time::sleep(wait_limit.timeout) => {
            Err(format!("no answer within {} s", wait_limit.timeout.as_secs_f64()).into())
        }
    }
}

async fn cancelled(cancel: &Cancel) {
    while !cancel.is_cancelled() {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// The innermost cause. The SDK's outer messages name its own types.
pub(super) fn describe(failure: &Failure) -> String {
    let outer: &dyn std::error::Error = match (failure.downcast_ref(), failure.downcast_ref()) {
        (Some(ClientInitializeError::TransportError { error, .. }), _)
        | (_, Some(ServiceError::TransportSend(error))) => match error.error.downcast_ref() {
            // Its own message quotes the URL, which may hold a key.
            Some(StreamableHttpError::<reqwest::Error>::Client(error)) => error,
            _ => &*error.error,
        },
        (Some(ClientInitializeError::ConnectionClosed(_)), _)
        | (_, Some(ServiceError::TransportClosed)) => return "it closed the connection".into(),
        (_, Some(ServiceError::McpError(error))) => return error.message.to_string(),
        _ => &**failure,
    };
    let causes = std::iter::successors(Some(outer), |&error| error.source());
    causes.last().unwrap_or(outer).to_string()
}
