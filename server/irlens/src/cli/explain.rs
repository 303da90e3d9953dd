//! `irlens explain`

use anyhow::{Result, anyhow};
use irlens_check::{find_rule_including_unlisted, get_all_rules, get_severity_name, render_rule_page};
use irlens_ir::Rule;
use irlens_transforms::{REMARK_ONLY_PASSES, TRANSFORMS, TransformInfo};

use super::{ExitStatus, write_stdout};

#[derive(clap::Args)]
pub struct Arguments {
    /// The id that a finding shows in brackets, or a transform's to list its rules
    #[arg(value_name = "RULE", value_parser = TopicParser, hide_possible_values = true)]
    topic: Option<Topic>,
}

#[derive(Clone, Copy)]
enum Topic {
    Rule(&'static Rule),
    Transform(&'static TransformInfo),
}

pub fn run_explain(arguments: &Arguments) -> Result<ExitStatus> {
    write_stdout(match arguments.topic {
        None => format_rule_list(get_all_rules()),
        Some(Topic::Rule(rule)) => render_rule_page(rule),
        Some(Topic::Transform(info)) => format_rule_list(info.rules),
    })?;
    Ok(ExitStatus::Success)
}

fn format_rule_list(rules: &[&Rule]) -> String {
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    let row = |rule: &&Rule| format!("{:width$}  {:7}  {}\n", rule.id, get_severity_name(rule.severity), rule.summary);
    rules.iter().map(row).collect()
}

fn iter_transform_infos() -> impl Iterator<Item = &'static TransformInfo> {
    TRANSFORMS.iter().chain(REMARK_ONLY_PASSES).map(|transform| transform.info())
}

fn find_topic(id: &str) -> Result<Topic> {
    let transform = || iter_transform_infos().find(|info| info.id == id).map(Topic::Transform);
    find_rule_including_unlisted(id)
        .map(Topic::Rule)
        .or_else(transform)
        .map_or_else(|| parse_rule_id(id).map(Topic::Rule), Ok)
}

pub fn parse_rule_id(id: &str) -> Result<&'static Rule> {
    irlens_check::find_rule(id).ok_or_else(|| {
        let similarity = |rule: &Rule| strsim::jaro_winkler(id, rule.id);
        let nearest = get_all_rules()
            .iter()
            .filter(|rule| similarity(rule) > 0.85)
            .max_by(|lhs, rhs| similarity(lhs).total_cmp(&similarity(rhs)));
        let suggestion =
            nearest.map_or("`irlens explain` lists them".to_owned(), |rule| format!("did you mean `{}`?", rule.id));
        anyhow!("there is no such rule; {suggestion}")
    })
}

/// [`find_topic`], with the ids as values for a shell to complete.
#[derive(Clone)]
struct TopicParser;

impl clap::builder::TypedValueParser for TopicParser {
    type Value = Topic;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<Self::Value, clap::Error> {
        find_topic.parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = clap::builder::PossibleValue>>> {
        Some(Box::new(
            get_all_rules()
                .iter()
                .map(|rule| rule.id)
                .chain(iter_transform_infos().map(|info| info.id))
                .map(Into::into),
        ))
    }
}
