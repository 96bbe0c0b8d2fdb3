//! Counts the bank conflicts of the FFT's exchanges, by evaluating the indices in the WGSL that a device would get.

use std::collections::{HashMap, HashSet};

use descant_shaders::{FftPass, Kernel, Knob, Middle, Neighbours, Variants};
use naga::{
    BinaryOperator, Binding, Block, BuiltIn, Expression, Function, Handle, Literal, MathFunction, Module, Statement,
};

/// The banks of workgroup memory, and the invocations that access it together.
const BANKS: u32 = 32;

/// Evaluates a function's integer expressions for one invocation.
struct Evaluator<'a> {
    module: &'a Module,
    function: &'a Function,
    arguments: Vec<Option<u32>>,
    /// The arguments of each call so far, by its result.
    calls: HashMap<Handle<Expression>, &'a [Handle<Expression>]>,
}

impl<'a> Evaluator<'a> {
    /// The value of an expression, unless it depends on more than the invocation's number. Booleans are 0 and 1.
    fn value(&self, expression: Handle<Expression>) -> Option<u32> {
        Some(match self.function.expressions[expression] {
            Expression::Literal(Literal::U32(value)) => value,
            Expression::FunctionArgument(index) => self.arguments[index as usize]?,
            Expression::Math { fun: MathFunction::Min, arg, arg1, .. } => self.value(arg)?.min(self.value(arg1?)?),
            Expression::Math { fun: MathFunction::Max, arg, arg1, .. } => self.value(arg)?.max(self.value(arg1?)?),
            Expression::CallResult(function) => {
                let arguments = self.calls[&expression].iter().map(|&argument| self.value(argument)).collect();
                let function = &self.module.functions[function];
                let Some(&Statement::Return { value }) = function.body.last() else { return None };
                Evaluator { function, arguments, calls: HashMap::new(), ..*self }.value(value?)?
            }
            Expression::Binary { op, left, right } => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                match op {
                    BinaryOperator::Add => left + right,
                    BinaryOperator::Subtract => left - right,
                    BinaryOperator::Multiply => left * right,
                    BinaryOperator::Divide => left / right,
                    BinaryOperator::Modulo => left % right,
                    BinaryOperator::And => left & right,
                    BinaryOperator::ExclusiveOr => left ^ right,
                    BinaryOperator::ShiftRight => left >> right,
                    BinaryOperator::Less => u32::from(left < right),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// The cell that a pointer names, if it points into workgroup memory.
    fn cell(&self, pointer: Handle<Expression>) -> Option<u32> {
        let Expression::Access { base, index } = self.function.expressions[pointer] else { return None };
        let Expression::GlobalVariable(variable) = self.function.expressions[base] else { return None };
        let is_shared = self.module.global_variables[variable].space == naga::AddressSpace::WorkGroup;
        is_shared.then(|| self.value(index).expect("an index that depends only on the invocation"))
    }

    /// Appends the cell of each access in `block`, or `None` where the invocation skips it.
    fn accesses(&mut self, block: &'a Block, active: bool, cells: &mut Vec<Option<u32>>) {
        for statement in block {
            let pointers = match statement {
                Statement::Store { pointer, .. } => vec![*pointer],
                Statement::Emit(range) => {
                    let loaded = |expression| match self.function.expressions[expression] {
                        Expression::Load { pointer } => Some(pointer),
                        _ => None,
                    };
                    range.clone().filter_map(loaded).collect()
                }
                Statement::If { condition, accept, .. } => {
                    self.accesses(accept, active && self.value(*condition) != Some(0), cells);
                    continue;
                }
                Statement::Block(inner) => {
                    self.accesses(inner, active, cells);
                    continue;
                }
                Statement::Call { arguments, result: Some(result), .. } => {
                    self.calls.insert(*result, arguments);
                    continue;
                }
                _ => continue,
            };
            cells.extend(
                pointers.into_iter().filter_map(|pointer| self.cell(pointer)).map(|cell| active.then_some(cell)),
            );
        }
    }
}

/// For each access to workgroup memory in a kernel, the most turns that it takes at one bank.
fn conflicts(source: &str) -> Vec<usize> {
    let module = naga::front::wgsl::parse_str(source).unwrap();
    let main = &module.entry_points[0];
    let cells_of = |invocation: u32| {
        let is_index = |binding: &Option<Binding>| *binding == Some(Binding::BuiltIn(BuiltIn::LocalInvocationIndex));
        let arguments =
            main.function.arguments.iter().map(|argument| is_index(&argument.binding).then_some(invocation));
        let mut evaluator = Evaluator {
            module: &module,
            function: &main.function,
            arguments: arguments.collect(),
            calls: HashMap::new(),
        };
        let mut cells = Vec::new();
        evaluator.accesses(&main.function.body, true, &mut cells);
        cells
    };
    let invocations: Vec<_> = (0..main.workgroup_size[0]).map(cells_of).collect();
    let mut worst = vec![0; invocations[0].len()];
    for together in invocations.chunks(BANKS as usize) {
        for (access, worst) in worst.iter_mut().enumerate() {
            // Invocations that read the same cell share a turn.
            let mut banks = HashMap::<u32, HashSet<u32>>::new();
            for cell in together.iter().filter_map(|cells| cells[access]) {
                banks.entry(cell % BANKS).or_default().insert(cell);
            }
            *worst = banks.values().map(HashSet::len).fold(*worst, usize::max);
        }
    }
    worst
}

#[test]
fn the_mirror_exchange_has_at_most_two_way_conflicts() {
    let mut kernels = HashSet::new();
    for variants in
        Knob::FftRadix.values().iter().map(|&radix| Variants::default().with(Knob::FftRadix, radix).unwrap())
    {
        for size in [16, 64, 200, 256, 441, 480, 512, 1024, 1050, 4096] {
            for neighbours in [Neighbours::Points, Neighbours::Lines, Neighbours::Both] {
                kernels.insert(FftPass::new(size, neighbours, &variants));
            }
        }
    }
    for kernel in kernels {
        // The mirror exchange is what separating real samples adds to the plain transform.
        let [plain, unpaired] = [Middle::Plain, Middle::Unpair]
            .map(|middle| conflicts(&Kernel::FftPass(FftPass { middle, ..kernel.clone() }).source()));
        let worst = unpaired[plain.len()..].iter().max().unwrap();
        assert!((1..=2).contains(worst), "a {worst}-way conflict in {kernel:?}");
    }
}

#[test]
fn the_count_finds_a_strided_access() {
    let source = "var<workgroup> cells: array<f32, 512>;
        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) invocation: u32) { cells[invocation * 8u] = 1.0; }";
    assert_eq!(conflicts(source), [8]);
}
