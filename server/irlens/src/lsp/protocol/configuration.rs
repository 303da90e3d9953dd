//! The `irlens` section of the editor's settings.

use irlens_check::{Settings, parse_severity};
use serde_json::Value;

#[derive(Default)]
pub struct Configuration {
    pub check_settings: Settings,
    pub section: Value,
    /// A message for each entry that was ignored.
    pub validation_errors: Vec<String>,
}

impl Configuration {
    pub fn new(section: Value) -> Configuration {
        let mut configuration = Configuration { section, ..Configuration::default() };
        configuration.check_settings.show_hints = configuration.get_bool("/showHints", false);
        if let Some(version) = configuration.section.get("llvmVersion").filter(|version| !version.is_null()) {
            match version.as_str().map_or_else(|| version.to_string().parse(), str::parse) {
                Ok(version) => configuration.check_settings.llvm_version = version,
                Err(error) => {
                    configuration.validation_errors.push(format!("In the setting irlens.llvmVersion: {error}"))
                }
            }
        }
        for (id, severity) in configuration.section["rules"].as_object().into_iter().flatten() {
            match (irlens_check::find_rule(id), parse_severity(severity.as_str().unwrap_or_default())) {
                (Some(rule), Ok(severity)) => _ = configuration.check_settings.severities.insert(rule.id, severity),
                (None, _) => configuration
                    .validation_errors
                    .push(format!("In the setting irlens.rules: there is no rule `{id}`")),
                (_, Err(error)) => {
                    configuration.validation_errors.push(format!("In the setting irlens.rules: {error}"))
                }
            }
        }
        configuration
    }

    /// The boolean at a JSON pointer into the section, such as `/showHints`.
    pub fn get_bool(&self, pointer: &str, default: bool) -> bool {
        self.section.pointer(pointer).and_then(Value::as_bool).unwrap_or(default)
    }
}
