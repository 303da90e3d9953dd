//! Decomposes a pointer into a base, a constant offset and scaled variable indices, as LLVM's BasicAA does.

use irlens_ir::{Constant, ConstantKind, Flags, InstId, Opcode, Type, Value};
use smallvec::SmallVec;

use super::underlying_object::{MAX_LOOKUP_DEPTH, UnderlyingObject};
use crate::FunctionAnalyses;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct DecomposedGep<'a> {
    pub base: UnderlyingObject<'a>,
    pub offset: Offset,
}

/// A byte offset: `constant` plus the scaled variable indices, modulo `2^bits`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Offset {
    pub constant: i64,
    variable_indices: SmallVec<VariableIndex, 1>,
    bits: u32,
    /// No operation wrapped, so the sum also holds without the modulus.
    is_exact: bool,
    /// Every index was a non-negative constant, so every intermediate pointer is in bounds if the final one is.
    is_non_negative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct VariableIndex {
    variable: Value,
    is_signed: bool,
    scale: i64,
}

/// An index of a `getelementptr`.
#[derive(Clone, Copy)]
enum GepIndex {
    Constant(i128),
    Variable(Value),
}

impl Offset {
    fn new_zero(bits: u32) -> Offset {
        Offset {
            constant: 0,
            variable_indices: SmallVec::new(),
            bits: bits.clamp(1, 64),
            is_exact: true,
            is_non_negative: true,
        }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.variable_indices.is_empty().then_some(self.constant)
    }

    /// The constant offset, if no intermediate `getelementptr` can be poison when the result is in bounds.
    pub fn as_non_negative_constant(&self) -> Option<u64> {
        self.constant.try_into().ok().filter(|_| self.is_non_negative)
    }

    fn wrap_to_index_width(&mut self, value: i128) -> i64 {
        let shift = 128 - self.bits;
        let wrapped = value << shift >> shift;
        self.is_exact &= wrapped == value;
        self.is_non_negative &= wrapped == value;
        wrapped as i64
    }

    fn multiply_wrapping(&mut self, factor: i128, scale: i64) -> i64 {
        let factor = self.wrap_to_index_width(factor);
        self.wrap_to_index_width(i128::from(factor) * i128::from(scale))
    }

    fn add_constant(&mut self, factor: i128, scale: i64) {
        let product = self.multiply_wrapping(factor, scale);
        self.constant = self.wrap_to_index_width(i128::from(self.constant) + i128::from(product));
    }

    fn add_variable_index(&mut self, mut term: VariableIndex) {
        if let Some(existing_index) = self
            .variable_indices
            .iter()
            .position(|existing| (existing.variable, existing.is_signed) == (term.variable, term.is_signed))
        {
            let merged = self.variable_indices.remove(existing_index);
            term.scale = self.wrap_to_index_width(i128::from(merged.scale) + i128::from(term.scale));
        }
        if term.scale != 0 {
            self.variable_indices.push(term);
        }
    }

    /// `self + sign * other`, or `None` if the bit widths differ.
    pub fn add_scaled(&self, sign: i64, other: &Offset) -> Option<Offset> {
        let mut sum = (self.bits == other.bits).then(|| self.clone())?;
        sum.is_exact &= other.is_exact;
        sum.is_non_negative &= other.is_non_negative;
        sum.add_constant(other.constant.into(), sign);
        for &term in &other.variable_indices {
            let scale = sum.multiply_wrapping(term.scale.into(), sign);
            sum.add_variable_index(VariableIndex { scale, ..term });
        }
        Some(sum)
    }

    /// A modulus by which every value of the offset is congruent to `constant`, or 0 without variable indices.
    pub fn stride(&self) -> u64 {
        let gcd = |mut lhs: u64, mut rhs: u64| {
            while rhs != 0 {
                (lhs, rhs) = (rhs, lhs % rhs);
            }
            lhs
        };
        // Wrapping around preserves only the remainders by powers of two.
        let step = |term: &VariableIndex| {
            if self.is_exact { term.scale.unsigned_abs() } else { 1 << term.scale.trailing_zeros() }
        };
        self.variable_indices.iter().map(step).fold(0, gcd)
    }
}

impl<'a> FunctionAnalyses<'a> {
    /// Strips casts and constant offsets from `pointer`, and returns the base and the total offset. Constant
    /// expressions are not stripped.
    pub fn strip_constant_offsets(&self, pointer: Value) -> (Value, i64) {
        let (mut base, mut total) = (pointer, 0_i64);
        for _ in 0..MAX_LOOKUP_DEPTH {
            let step = base.as_inst().and_then(|inst| self.decompose_instruction(inst));
            let Some((source, offset)) = step.and_then(|(source, offset)| Some((source, offset.as_constant()?))) else {
                break;
            };
            (base, total) = (source, total.wrapping_add(offset));
        }
        (base, total)
    }

    pub(super) fn decompose_gep(&self, pointer: Value) -> DecomposedGep<'a> {
        let as_object = |value| {
            self.function.get_constant(value).map_or(UnderlyingObject::Local(value), UnderlyingObject::Constant)
        };
        let mut address = DecomposedGep {
            base: as_object(pointer),
            offset: self.create_zero_offset(self.function.get_type(pointer)),
        };
        for _ in 0..MAX_LOOKUP_DEPTH {
            let step = match address.base {
                UnderlyingObject::Local(Value::Inst(inst)) => {
                    self.decompose_instruction(inst).map(|(source, offset)| (as_object(source), offset))
                }
                UnderlyingObject::Local(_) => None,
                UnderlyingObject::Constant(constant) => self.decompose_constant_expression(constant),
            };
            let Some((base, offset)) = step.and_then(|(base, step)| Some((base, address.offset.add_scaled(1, &step)?)))
            else {
                break;
            };
            address = DecomposedGep { base, offset };
        }
        address
    }

    fn create_zero_offset(&self, pointer: &Type) -> Offset {
        Offset::new_zero(self.context.data_layout().get_index_size_in_bits(pointer.address_space().unwrap_or(0)))
    }

    /// The source pointer of `inst`, and the offset that `inst` adds to it.
    fn decompose_instruction(&self, inst: InstId) -> Option<(Value, Offset)> {
        let (function, data) = (self.function, &self.function[inst]);
        let Some(gep) = function.as_gep(inst) else {
            return Some((self.get_forwarded_pointer(inst)?, self.create_zero_offset(&data.ty)));
        };
        let indices = gep.indices().iter().map(|index| {
            Some(function.get_constant_int(index.value).map_or(GepIndex::Variable(index.value), GepIndex::Constant))
        });
        Some((
            gep.pointer_operand(),
            self.compute_gep_offset(&data.ty, data.flags, gep.source_element_type(), indices)?,
        ))
    }

    fn decompose_constant_expression(&self, constant: &'a Constant) -> Option<(UnderlyingObject<'a>, Offset)> {
        let ConstantKind::ConstantExpr(expression) = &constant.kind else { return None };
        let (source, indices) = expression.operands.split_first().filter(|(source, _)| source.ty.is_pointer())?;
        let offset = match expression.opcode {
            Opcode::BitCast | Opcode::AddrSpaceCast => self.create_zero_offset(&constant.ty),
            _ => {
                let indices = indices.iter().map(|index| index.as_integer().map(GepIndex::Constant));
                self.compute_gep_offset(&constant.ty, expression.flags, expression.source_type.as_ref()?, indices)?
            }
        };
        Some((UnderlyingObject::Constant(source), offset))
    }

    fn compute_gep_offset(
        &self,
        result_type: &Type,
        flags: Flags,
        source_type: &Type,
        indices: impl Iterator<Item = Option<GepIndex>>,
    ) -> Option<Offset> {
        if self
            .context
            .data_layout()
            .get_index_size_in_bits(result_type.address_space().filter(|_| result_type.is_pointer())?)
            > 64
        {
            return None;
        }
        let mut offset = self.create_zero_offset(result_type);
        let mut ty = source_type.clone();
        for (position, index) in indices.enumerate() {
            let index = index?;
            offset.is_non_negative &= matches!(index, GepIndex::Constant(0..));
            ty = match (&ty, index) {
                _ if position == 0 => ty,
                (Type::Array(array), _) => array.element.clone(),
                (Type::Vector(vector), _) => vector.element.clone(),
                (_, GepIndex::Constant(field)) => {
                    let field = usize::try_from(field).ok()?;
                    self.get_type_layout(&ty)?.to_fixed()?;
                    offset.add_constant((*self.get_field_offsets(&ty)?.get(field)?).into(), 1);
                    ty = self.context.get_type_at_index(&ty, field as u64)?;
                    continue;
                }
                (_, GepIndex::Variable(_)) => return None,
            };
            let size = || i64::try_from(self.get_type_layout(&ty)?.to_fixed()?.alloc_size).ok();
            match index {
                GepIndex::Constant(0) => {}
                GepIndex::Constant(count) => offset.add_constant(count, size()?),
                GepIndex::Variable(count) => {
                    offset.is_exact &= flags.intersects(Flags::INBOUNDS | Flags::NUSW);
                    self.add_linear_expression(
                        &mut offset,
                        VariableIndex { variable: count, is_signed: true, scale: size()? },
                    );
                }
            }
        }
        // A constant offset that may wrap matters once variable indices are added to it.
        offset.is_exact &= offset.constant == 0 || flags.intersects(Flags::INBOUNDS | Flags::NUSW);
        Some(offset)
    }

    /// Adds `term` to `offset`, after decomposing extensions and arithmetic with constants in its variable.
    fn add_linear_expression(&self, offset: &mut Offset, mut term: VariableIndex) {
        let function = self.function;
        for _ in 0..MAX_LOOKUP_DEPTH {
            let Some(inst) = term.variable.as_inst() else { break };
            let data = &function[inst];
            let &Type::Integer(bits @ ..=64) = &data.ty else { break };
            term.variable = match function.as_cast(inst) {
                Some(cast) if cast.opcode() == Opcode::ZExt => {
                    term.is_signed = false;
                    cast.source()
                }
                Some(cast) if cast.opcode() == Opcode::SExt && term.is_signed => cast.source(),
                _ => {
                    let Some(operator) = function.as_binary_operator(inst) else { break };
                    let Some(constant) = function.get_constant(operator.rhs()) else { break };
                    let value = if term.is_signed {
                        constant.as_integer()
                    } else {
                        constant.as_unsigned().map(|value| value as i128)
                    };
                    let cannot_wrap =
                        data.flags.intersects(Flags::DISJOINT | if term.is_signed { Flags::NSW } else { Flags::NUW });
                    let Some(value) = value.filter(|_| cannot_wrap || bits >= offset.bits) else { break };
                    match operator.opcode() {
                        Opcode::Add => offset.add_constant(value, term.scale),
                        Opcode::Or if cannot_wrap => offset.add_constant(value, term.scale),
                        Opcode::Sub => offset.add_constant(-value, term.scale),
                        Opcode::Mul => term.scale = offset.multiply_wrapping(value, term.scale),
                        Opcode::Shl if (0..i128::from(bits) - 1).contains(&value) => {
                            term.scale = offset.multiply_wrapping(1 << value, term.scale)
                        }
                        _ => break,
                    }
                    offset.is_exact &= cannot_wrap;
                    operator.lhs()
                }
            };
        }
        // A wider index is truncated, which also wraps.
        offset.is_exact &= matches!(function.get_type(term.variable), Type::Integer(bits) if *bits < offset.bits + u32::from(term.is_signed));
        offset.add_variable_index(term);
    }

    /// The inclusive range of `offset`, or `None` if it may wrap.
    pub(super) fn compute_offset_range(&self, offset: &Offset) -> Option<(i128, i128)> {
        let (mut low, mut high) = (i128::from(offset.constant), i128::from(offset.constant));
        for term in &offset.variable_indices {
            let (min, max) = self.compute_variable_range(term)?;
            let bounds = [min.checked_mul(term.scale.into())?, max.checked_mul(term.scale.into())?];
            (low, high) = (low.checked_add(bounds[0].min(bounds[1]))?, high.checked_add(bounds[0].max(bounds[1]))?);
        }
        let limit = 1 << (offset.bits - 1);
        (offset.is_exact || (-limit <= low && high < limit)).then_some((low, high))
    }

    fn compute_variable_range(&self, term: &VariableIndex) -> Option<(i128, i128)> {
        let function = self.function;
        let &Type::Integer(bits @ 1..=64) = function.get_type(term.variable) else { return None };
        let known_range = term.variable.as_inst().and_then(|inst| {
            let operator = function.as_binary_operator(inst)?;
            let constant = function.get_constant_int(operator.rhs()).filter(|&constant| constant > 0)?;
            match operator.opcode() {
                Opcode::And => Some((0, constant)),
                Opcode::URem => Some((0, constant - 1)),
                Opcode::SRem if term.is_signed => Some((1 - constant, constant - 1)),
                Opcode::LShr if constant < bits.into() => Some((0, (1 << (i128::from(bits) - constant)) - 1)),
                _ => None,
            }
        });
        known_range.or(Some(if term.is_signed {
            (-1 << (bits - 1), (1 << (bits - 1)) - 1)
        } else {
            (0, (1 << bits) - 1)
        }))
    }
}
