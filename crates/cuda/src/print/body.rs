//! Straight-line code as C++, one statement a step.

use std::fmt::{self, Write};

use itertools::Itertools;
use rollwave_expr::graph::Access;
use rollwave_expr::{Op, Type};
use rollwave_grid::Index;
use rollwave_stencil::plan::{Branch, Instruction, Sink, Step, Wall};

use super::{Printer, type_name};

impl Printer<'_> {
    pub(super) fn uniform_code(&mut self) -> fmt::Result {
        let (code, guard) = (&self.kernel.uniforms, self.kernel.guard);
        writeln!(self.text, "\nINLINE bool is_due(const Arguments& arguments) {{")?;
        let names = self.statements(&code[..=guard], None, "arguments")?;
        writeln!(self.text, "  return {};\n}}\n", names[guard])?;

        if let Sink::Scalars(stores) = &self.kernel.sink {
            writeln!(self.text, "INLINE void update_scalars(const Arguments& arguments) {{")?;
            let names = self.statements(code, None, "arguments")?;
            for &(step, slot) in stores {
                writeln!(self.text, "  arguments.scalars[{slot}] = to_slot({});", names[step])?;
            }
            return writeln!(self.text, "}}");
        }

        let stages = self
            .kernel
            .stages
            .iter()
            .chain(self.kernel.fill.iter().map(|fill| &fill.stage))
            .chain(self.kernel.walls.iter().map(|wall| &wall.stage));
        let taken = stages.flat_map(|stage| &stage.code).filter_map(|step| match step.instruction {
            Instruction::Uniform(step) if literal(&code[step]).is_none() => Some(step),
            _ => None,
        });
        let taken = taken.unique().collect_vec();
        let members = taken.iter().map(|&step| format!(" {} v{step};", type_name(code[step].ty))).join("");
        writeln!(
            self.text,
            "struct Uniforms {{{members} }};\n\nINLINE Uniforms uniforms(const Arguments& arguments) {{"
        )?;
        let names = self.statements(code, None, "arguments")?;
        writeln!(self.text, "  return {{{}}};\n}}", taken.iter().map(|&step| &names[step]).join(", "))
    }

    pub(super) fn stage(&mut self, number: usize) -> fmt::Result {
        let stages = &self.kernel.stages;
        writeln!(
            self.text,
            "\ntemplate <class Point>\nINLINE void stage(Number<{number}>, const Uniforms& u, Point& p) {{"
        )?;
        let names = self.statements(&stages[number].code, Some(number), "p.arguments")?;
        let shared_before: usize = stages[..number].iter().map(|stage| stage.outputs.len()).sum();
        for (output, &step) in stages[number].outputs.iter().enumerate() {
            let call = match &self.kernel.sink {
                Sink::Fields { targets, .. } if number + 1 == stages.len() => {
                    format!("store<{output}, {}>", self.way(targets[output].buffer, &targets[output].access))
                }
                _ => format!("share<{}>", shared_before + output),
            };
            writeln!(self.text, "  p.template {call}({});", names[step])?;
        }
        for (output, step) in self.steady_loads().filter(|_| number == 0) {
            let value = self.value(step, &[], None, "p.arguments");
            writeln!(self.text, "  p.template share<{output}>({value});")?;
        }
        writeln!(self.text, "}}")
    }

    pub(super) fn ghosts(&mut self, wall: &Wall) -> fmt::Result {
        writeln!(self.text, "\ntemplate <class Point>\nstatic INLINE void fill(const Uniforms& u, Point p) {{")?;
        let names = self.statements(&wall.stage.code, None, "p.arguments")?;
        for (index, &step) in wall.ghosts.clone().zip(&wall.stage.outputs) {
            writeln!(self.text, "  p.template ghost<{index}>({});", names[step])?;
        }
        writeln!(self.text, "}}")
    }

    /// Prints `code`, which may be that of a `stage`, and returns what each step is called.
    fn statements(&mut self, code: &[Step], stage: Option<usize>, arguments: &str) -> Result<Vec<String>, fmt::Error> {
        let (mut names, kernel) = (Vec::<String>::new(), self.kernel);
        let named = |step: &Step| match step.instruction {
            Instruction::Uniform(number) => literal(&kernel.uniforms[number]).or_else(|| Some(format!("u.v{number}"))),
            _ => literal(step),
        };
        let branches = stage.map_or(&[][..], |stage| &kernel.stages[stage].branches);
        let mut results = Vec::new();
        for (number, step) in code.iter().enumerate() {
            let branch = branches.iter().find(|branch| branch.steps.contains(&number));
            if let Some(Branch { condition, steps }) = branch.filter(|branch| branch.steps.start == number) {
                let later = code[steps.end..].iter().flat_map(|step| step.operands.iter().copied());
                results = later.filter(|step| steps.contains(step) && named(&code[*step]).is_none()).unique().collect();
                for &result in &results {
                    writeln!(self.text, "  {} v{result} = 0;", type_name(code[result].ty))?;
                }
                writeln!(self.text, "  if (__builtin_expect({} & p.is_wanted, 0)) {{", names[*condition])?;
            }
            if named(step).is_none() {
                let operands = step.operands.iter().map(|&operand| &names[operand][..]).collect_vec();
                let divided = (stage.is_some() && branch.is_none()).then(|| division(step, &operands)).flatten();
                let value = divided.unwrap_or_else(|| self.value(step, &operands, stage, arguments));
                let indent = 2 << usize::from(branch.is_some());
                let declaration =
                    if results.contains(&number) { String::new() } else { format!("const {} ", type_name(step.ty)) };
                writeln!(self.text, "{:indent$}{declaration}v{number} = {value};", "")?;
            }
            names.push(named(step).unwrap_or_else(|| format!("v{number}")));
            if branch.is_some_and(|branch| branch.steps.end == number + 1) {
                writeln!(self.text, "  }}")?;
            }
        }
        Ok(names)
    }

    fn value(&mut self, step: &Step, operands: &[&str], stage: Option<usize>, arguments: &str) -> String {
        let read = |number: usize, offset: &Index| format!("p.template read<{number}, {}>()", offset.iter().join(", "));
        match &step.instruction {
            Instruction::Constant(_) | Instruction::Uniform(_) => unreachable!("these have names of their own"),
            Instruction::Scalar(slot) => format!("reinterpret<{}>(arguments.scalars[{slot}])", type_name(step.ty)),
            Instruction::Shared { number, offset } => read(*number, offset),
            Instruction::Beside(index) => format!("p.template own<{index}>()"),
            Instruction::Load { .. }
                if stage == Some(1)
                    && let Some((number, _)) = self.steady_loads().find(|it| it.1 == step) =>
            {
                read(number, &[0; 3])
            }
            Instruction::Load { buffer, access, .. } if access.axes().is_empty() => {
                format!("{}::load({arguments}, {{}})", self.way(*buffer, access))
            }
            Instruction::Load { buffer, access, offset } => {
                let stage = stage.filter(|_| access.axes() == self.kernel.axes());
                match stage.and_then(|stage| self.shape.holding(*buffer, stage, *offset)) {
                    Some(number) => read(number, offset),
                    None => format!("p.template load<{}, {}>()", self.way(*buffer, access), offset.iter().join(", ")),
                }
            }
            Instruction::Gather(buffer) => {
                let (field, mut indices) = (&self.kernel.fields[*buffer], ["0"; 3]);
                field.axes().iter().zip(operands).for_each(|(axis, index)| indices[axis] = index);
                format!("{}::gather({arguments}, {})", self.way(*buffer, &Access::here(field)), indices.join(", "))
            }
            Instruction::Apply(op) => operation(*op, step.ty, operands),
        }
    }
}

fn literal(step: &Step) -> Option<String> {
    let Instruction::Constant(bits) = step.instruction else { return None };
    let value = step.ty.decode(bits);
    let text = match step.ty {
        Type::Bool => (bits != 0).to_string(),
        Type::U32 => format!("{bits:#x}u"),
        Type::U64 => format!("{bits:#x}ull"),
        Type::F32 if (value as f32).is_normal() || value == 0.0 => format!("{:?}f", value as f32),
        Type::F32 => format!("reinterpret<float>({bits:#x}u)"),
        _ if value.is_normal() || value == 0.0 => format!("{value:?}"),
        _ => format!("reinterpret<double>({bits:#x}ull)"),
    };
    Some(if text.starts_with('-') { format!("({text})") } else { text })
}

/// A division or a root, in the way that the skeleton chooses.
fn division(step: &Step, operands: &[&str]) -> Option<String> {
    match (&step.instruction, operands) {
        (Instruction::Apply(Op::Div), ["1.0" | "1.0f", b]) => Some(format!("p.divider.reciprocal({b})")),
        (Instruction::Apply(Op::Div), [a, b]) => Some(format!("p.divider.quotient({a}, {b})")),
        (Instruction::Apply(Op::Sqrt), [a]) => Some(format!("p.divider.root({a})")),
        _ => None,
    }
}

fn operation(op: Op, result: Type, operands: &[&str]) -> String {
    let [a, b, c] = [0, 1, 2].map(|number| operands.get(number).copied().unwrap_or_default());
    match op {
        Op::Add => format!("{a} + {b}"),
        Op::Sub => format!("{a} - {b}"),
        Op::Mul => format!("{a} * {b}"),
        Op::Div => format!("{a} / {b}"),
        Op::MulAdd => format!("fma({a}, {b}, {c})"),
        Op::Neg => format!("-{a}"),
        Op::Abs => format!("fabs({a})"),
        Op::Sqrt => format!("sqrt({a})"),
        Op::Floor => format!("floor({a})"),
        Op::Round => format!("rint({a})"),
        Op::Min => format!("{a} < {b} ? {a} : {b}"),
        Op::Max => format!("{a} > {b} ? {a} : {b}"),
        Op::Less => format!("{a} < {b}"),
        Op::LessOrEqual => format!("{a} <= {b}"),
        Op::Equal => format!("{a} == {b}"),
        Op::And => format!("{a} & {b}"),
        Op::Or => format!("{a} | {b}"),
        Op::Xor => format!("{a} ^ {b}"),
        Op::Not if result == Type::Bool => format!("!{a}"),
        Op::Not => format!("~{a}"),
        Op::ShiftLeft(bits) => format!("{a} << {bits}"),
        Op::ShiftRight(bits) => format!("{a} >> {bits}"),
        Op::Select => format!("{a} ? {b} : {c}"),
        Op::Rarely => a.to_owned(),
        Op::Convert => format!("{}({a})", type_name(result)),
        Op::Reinterpret => format!("reinterpret<{}>({a})", type_name(result)),
    }
}
