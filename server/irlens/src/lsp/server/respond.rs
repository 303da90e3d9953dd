//! Responding to a request from a worker thread.

use serde::Serialize;
use serde_json::value::to_raw_value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::Uri;

use super::Server;
use crate::lsp::protocol::DocumentSnapshot;
use crate::lsp::transport::set_serialized_result;

impl Server {
    /// Responds with the result of `work`, which runs as in [`Server::with_snapshot`]. The handler must return this
    /// function's result unchanged.
    pub async fn respond_with<T: Serialize>(
        &self,
        uri: &Uri,
        work: impl FnOnce(&DocumentSnapshot) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.try_respond_with(uri, |document| work(document).map(Ok)).await
    }

    pub async fn try_respond_with<T: Serialize>(
        &self,
        uri: &Uri,
        work: impl FnOnce(&DocumentSnapshot) -> Option<Result<T>> + Send + 'static,
    ) -> Result<Option<T>> {
        let to_json = |result: T| to_raw_value(&result).map_err(|_| Error::internal_error());
        let json =
            self.with_snapshot(uri, move |document| Some(work(document)?.and_then(to_json))).await?.transpose()?;
        set_serialized_result(json);
        Ok(None)
    }
}
