//! Maps the values and instructions of a function to source locations and variables.

use irlens_ir::{
    ConstantKind, DebugRecordKind, Function, InstData, InstId, Metadata, ModuleContext, Value, format_excerpt,
};
use rustc_hash::FxHashMap;

use super::location::{SourceLocation, collect_node_locations};

/// How many loads and `getelementptr`s are followed from a memory access to its variable.
const MAX_ADDRESS_STEPS: usize = 6;
/// The operands of a longer instruction are not searched for a variable.
const MAX_OPERANDS: usize = 16;

/// Where a value or instruction comes from in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceOrigin {
    /// The innermost location outside system headers, or the outermost one if all are in system headers.
    pub location: SourceLocation,
    /// The location of the instruction and then of each inlined call, innermost first. Empty if it was not inlined.
    pub inlined_chain: Vec<SourceLocation>,
    /// The variable that it defines or accesses.
    pub variable: Option<String>,
}

impl SourceOrigin {
    /// Names the variable, if any, in text that follows the location. It is safe in Markdown.
    pub fn format_variable_suffix(&self) -> String {
        self.variable.as_ref().map(|name| format!(", variable `{name}`")).unwrap_or_default()
    }

    /// Describes each location of `inlined_chain`. Function names are safe inside backticks.
    pub fn describe_inlined_chain(&self) -> impl Iterator<Item = (&SourceLocation, String)> {
        self.inlined_chain.iter().enumerate().map(|(depth, location)| {
            let function = format_excerpt(location.function.as_deref().unwrap_or("?").as_bytes());
            (location, format!("{} `{function}`", if depth == 0 { "in" } else { "inlined into" }))
        })
    }
}

pub struct SourceIndex<'a> {
    function: &'a Function,
    context: &'a dyn ModuleContext,
    /// The `DILocalVariable` of a value, and the debug record that gives it.
    variables: FxHashMap<Value, (&'a Metadata, InstId)>,
    /// The first user that has a debug location. A temporary's alloca has no location of its own.
    first_users: FxHashMap<Value, InstId>,
}

impl<'a> SourceIndex<'a> {
    pub fn new(function: &'a Function, context: &'a dyn ModuleContext) -> Self {
        let (mut variables, mut first_users) = (FxHashMap::default(), FxHashMap::default());
        for inst in function.all_insts() {
            if function[inst].is_debug() {
                if let Some((value, variable)) = get_described_variable(function, inst) {
                    variables.entry(value).or_insert((variable, inst));
                }
            } else if function.get_metadata(inst, "dbg").is_some() {
                for operand in function.get_operands(inst).iter().filter(|operand| operand.value.as_inst().is_some()) {
                    first_users.entry(operand.value).or_insert(inst);
                }
            }
        }
        SourceIndex { function, context, variables, first_users }
    }

    /// The origin of the instruction or block at `offset` in the item, or else of the function.
    pub fn find_origin_at(&self, offset: u32) -> Option<SourceOrigin> {
        let function = self.function;
        let inst = function.find_inst_at(offset).or_else(|| {
            let mut insts = function[function.find_block_at(offset)?].insts.iter().copied();
            insts.find(|&inst| function.get_metadata(inst, "dbg").is_some())
        });
        let origin =
            inst.and_then(|inst| self.find_value_origin(Value::Inst(inst))).or_else(|| self.find_function_origin())?;
        Some(SourceOrigin {
            variable: function.find_inst_at(offset).and_then(|inst| self.find_inst_variable(inst)),
            ..origin
        })
    }

    /// The variable that `inst` defines or accesses, or else the only one that its operands come from.
    fn find_inst_variable(&self, inst: InstId) -> Option<String> {
        self.find_base_variable(Value::Inst(inst)).or_else(|| {
            let operands = Some(self.function.get_operands(inst)).filter(|operands| operands.len() <= MAX_OPERANDS)?;
            let mut names = operands.iter().filter_map(|operand| self.find_base_variable(operand.value));
            names.next().filter(|first| names.all(|name| name == *first))
        })
    }

    fn find_base_variable(&self, value: Value) -> Option<String> {
        let get_address = |value: &Value| {
            let inst = value.as_inst()?;
            let accessed = self.function.get_pointer_operand(inst).map(|operand| operand.value);
            accessed.or_else(|| self.function.as_gep(inst).map(|gep| gep.pointer_operand()))
        };
        let mut addresses = std::iter::successors(Some(value), get_address).take(MAX_ADDRESS_STEPS);
        addresses.find_map(|value| self.find_variable_name(value))
    }

    fn find_function_origin(&self) -> Option<SourceOrigin> {
        let subprogram = self.function.global.attachments.iter().find(|attachment| attachment.name == "dbg")?;
        self.create_origin(&subprogram.value)
    }

    /// Takes the first that has a line: the value's debug location, its debug record, its variable, its first user.
    pub fn find_value_origin(&self, value: Value) -> Option<SourceOrigin> {
        let record = self.variables.get(&value);
        let get_location = |inst| get_debug_location(self.function, inst);
        let nodes = [
            value.as_inst().and_then(get_location),
            record.and_then(|&(_, record)| get_location(record)),
            record.map(|&(variable, _)| variable),
            self.first_users.get(&value).copied().and_then(get_location),
        ];
        let origin = nodes.into_iter().flatten().find_map(|node| self.create_origin(node))?;
        Some(SourceOrigin { variable: self.find_variable_name(value), ..origin })
    }

    pub fn find_variable_name(&self, value: Value) -> Option<String> {
        let variable = self.context.resolve_metadata_node(self.variables.get(&value)?.0)?;
        Some(format_excerpt(variable.get_field("name")?.as_bytes()?)).filter(|name| !name.is_empty())
    }

    fn create_origin(&self, node: &Metadata) -> Option<SourceOrigin> {
        let mut chain = collect_node_locations(self.context, self.context.resolve_metadata_node(node)?.into_owned());
        chain.retain(|location| location.line > 0);
        let location = chain.iter().find(|location| !location.is_in_system_header()).or(chain.last())?.clone();
        Some(SourceOrigin { location, inlined_chain: if chain.len() > 1 { chain } else { Vec::new() }, variable: None })
    }
}

fn as_metadata(function: &Function, value: Value) -> Option<&Metadata> {
    if let ConstantKind::Metadata(node) = &function.get_constant(value)?.kind { Some(node) } else { None }
}

/// The `!dbg` attachment, or the last operand of a debug record.
fn get_debug_location(function: &Function, inst: InstId) -> Option<&Metadata> {
    match function[inst].data {
        InstData::Record(_) => as_metadata(function, function.get_operands(inst).last()?.value),
        _ => function.get_metadata(inst, "dbg"),
    }
}

/// The value and the variable of a debug record or debug intrinsic.
fn get_described_variable(function: &Function, inst: InstId) -> Option<(Value, &Metadata)> {
    let [described] = function.get_wrapped_operands(inst) else { return None };
    let is_declare = function[inst].data == InstData::Record(DebugRecordKind::Declare)
        || function[inst].callee().is_some_and(|callee| callee.name == "llvm.dbg.declare");
    // An alloca's value is its address, so a `#dbg_value` of it describes a different, pointer-typed variable.
    let is_alloca = described.value.as_inst().is_some_and(|inst| function.as_alloca(inst).is_some());
    // The variable is the second argument. A debug intrinsic also has a callee operand.
    let variable = function.get_operands(inst).get(1 + usize::from(function.as_call_base(inst).is_some()))?;
    (is_declare || !is_alloca).then_some((described.value, as_metadata(function, variable.value)?))
}
