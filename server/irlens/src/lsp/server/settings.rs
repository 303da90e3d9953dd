//! Loading the settings, and applying a change to the open documents.

use std::sync::Arc;

use serde_json::Value;
use tower_lsp_server::ls_types::*;

use super::Server;
use crate::lsp::protocol::Configuration;

const SETTINGS_SECTION: &str = "irlens";

impl Server {
    /// Some clients send the settings with the notification, and others wait for `workspace/configuration`.
    pub async fn change_settings(&self, mut settings: Value) {
        match settings.get_mut(SETTINGS_SECTION) {
            Some(section) => _ = self.apply_settings(section.take()).await,
            None => self.load_settings().await,
        }
    }

    pub async fn load_settings(&self) {
        let mut section = None;
        if self.client_capabilities().supports_configuration_request {
            let item = ConfigurationItem { scope_uri: None, section: Some(SETTINGS_SECTION.to_owned()) };
            section = self.client.configuration(vec![item]).await.unwrap_or_default().pop().filter(Value::is_object);
        }
        let has_changed = match section {
            Some(section) => self.apply_settings(section).await,
            None => false,
        };
        if !has_changed {
            self.report_invalid_settings().await;
        }
    }

    /// Returns whether the settings changed.
    async fn apply_settings(&self, section: Value) -> bool {
        let uris: Vec<Uri> = {
            let mut state = self.lock_state();
            if state.settings.section == section {
                return false;
            }
            let (settings, generation) = (Arc::new(Configuration::new(section)), state.next_generation());
            for open in state.documents.values_mut() {
                open.document.set_settings(settings.check_settings.clone());
                open.generation = generation;
            }
            state.settings = settings;
            state.documents.values().map(|open| open.uri.clone()).collect()
        };
        uris.iter().for_each(|uri| self.schedule_diagnostics(uri));
        self.report_invalid_settings().await;
        // A client that fails to refresh shows the change at its next request.
        let (capabilities, client) = (self.client_capabilities(), &self.client);
        if !uris.is_empty() {
            self.request_diagnostic_refresh().await;
            if capabilities.supports_inlay_hint_refresh {
                _ = client.inlay_hint_refresh().await;
            }
            if capabilities.supports_code_lens_refresh {
                _ = client.code_lens_refresh().await;
            }
        }
        true
    }

    async fn report_invalid_settings(&self) {
        let errors = self.lock_state().settings.validation_errors.join("; ");
        if !errors.is_empty() {
            self.client.show_message(MessageType::WARNING, errors).await;
        }
    }
}
