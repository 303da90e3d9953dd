//! The LLVM versions that irlens models, and what differs between them.
//!
//! Code never compares version numbers. It calls a named predicate for semantics and pass behaviour, and names a
//! [`Feature`] for what only some versions accept.

mod behavior;
mod detection;
mod features;

use std::fmt;
use std::str::FromStr;

pub use detection::VersionRange;
pub use features::Feature;

/// A major version of LLVM, from [`LlvmVersion::OLDEST`] to [`LlvmVersion::LATEST`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LlvmVersion(u8);

impl LlvmVersion {
    pub const OLDEST: LlvmVersion = LlvmVersion(14);
    pub const LATEST: LlvmVersion = LlvmVersion(23);

    /// The supported version that is nearest to `major`.
    pub fn clamp_major(major: u32) -> LlvmVersion {
        LlvmVersion(major.clamp(Self::OLDEST.0.into(), Self::LATEST.0.into()) as u8)
    }

    /// Every supported version, from the latest to the oldest.
    pub fn iter_descending() -> impl Iterator<Item = LlvmVersion> {
        (Self::OLDEST.0..=Self::LATEST.0).rev().map(LlvmVersion)
    }
}

impl fmt::Display for LlvmVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The value of `--llvm-version` and of the setting `llvmVersion`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum VersionSetting {
    #[default]
    Auto,
    Exact(LlvmVersion),
}

impl FromStr for VersionSetting {
    type Err = String;

    fn from_str(text: &str) -> Result<VersionSetting, String> {
        let (oldest, latest) = (LlvmVersion::OLDEST, LlvmVersion::LATEST);
        match text.parse().map(LlvmVersion) {
            Ok(version) if (oldest..=latest).contains(&version) => Ok(VersionSetting::Exact(version)),
            _ if text == "auto" => Ok(VersionSetting::Auto),
            _ => Err(format!("expected `auto` or an LLVM version from {oldest} to {latest}")),
        }
    }
}

/// The version that a module is parsed, verified and transformed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleVersion {
    /// Decides semantics and pass behaviour.
    pub version: LlvmVersion,
    /// Whether the user selected `version`. If not, what any version accepts is valid.
    pub is_exact: bool,
}

impl Default for ModuleVersion {
    fn default() -> ModuleVersion {
        ModuleVersion { version: LlvmVersion::LATEST, is_exact: false }
    }
}

impl ModuleVersion {
    /// Whether a use of `feature` is free of errors.
    pub fn accepts_feature(self, feature: Feature) -> bool {
        !self.is_exact || feature.is_accepted_by(self.version)
    }

    /// Whether `feature` is part of this version. An edit that introduces it also needs its input to use it already,
    /// or `is_exact`.
    pub fn has_feature(self, feature: Feature) -> bool {
        feature.is_accepted_by(self.version)
    }
}
