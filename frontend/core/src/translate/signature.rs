//! Notes how the functions of the source map to relations, so that their types can be read back.

use hornpipe_logic::hochc::Symbol;
use hornpipe_logic::{Name, Span};

use super::Translator;
use super::shapes::Node;
use super::value::Layout;
use crate::{ExprId, ExprKind, Origin, Type, VarId};

/// How a function of the source maps to the parameters of its relation.
pub(super) struct Signature {
    pub(super) relation: Symbol,
    pub(super) name: Name,
    /// Where that name is bound.
    pub(super) span: Span,
    pub(super) procedure: Procedure,
}

pub(super) struct Procedure {
    /// What it captures, its arguments, and the state that it uses.
    pub(super) inputs: Vec<Part>,
    pub(super) raises: bool,
    /// Its result, and the state that it writes.
    pub(super) outputs: Vec<Part>,
}

pub(super) struct Part {
    pub(super) name: Option<Name>,
    pub(super) form: Form,
    /// Whether it appears in the OCaml type.
    pub(super) is_written: bool,
}

pub(super) enum Form {
    Function(Procedure),
    Tuple(Vec<Form>),
    Data(String, Layout),
}

impl Translator<'_> {
    pub(super) fn record_signature(
        &mut self,
        var: VarId,
        function: ExprId,
        relation: Symbol,
        captured: &[Symbol],
    ) {
        let (variable, ExprKind::Function(parameters, _)) =
            (&self.program[var], &self.program[function].kind)
        else {
            return;
        };
        if variable.origin != Origin::User {
            return;
        }
        let captured = captured.iter().map(|symbol| {
            let declared = &self.problem.symbols[*symbol];
            hidden(
                declared.name.clone(),
                Layout::Leaf { label: "".into(), sort: declared.sort.clone() },
            )
        });
        let mut procedure = self.describe_procedure(self.flow.expr(function), parameters);
        procedure.inputs.splice(..0, captured);
        let (name, span) = (variable.name.clone(), variable.span);
        self.signatures.push(Signature { relation, name, span, procedure });
    }

    fn describe_procedure(&self, arrow: Node, parameters: &[VarId]) -> Procedure {
        let convention = self.effects.convention(self.flow, arrow);
        let written = |node: Node, name| Part { name, form: self.describe(node), is_written: true };
        let state = |region: &Node, mark: &str| {
            hidden(
                format!("{}{mark}", self.flow.region_name(*region)).into(),
                self.layouts.state(*region),
            )
        };
        let arguments = convention.parameters.iter().enumerate().map(|(position, node)| {
            let variable = parameters.get(position).map(|parameter| &self.program[*parameter]);
            written(*node, variable.filter(|v| v.origin == Origin::User).map(|v| v.name.clone()))
        });
        let before = convention.effect.uses.iter().map(|region| state(region, "'old"));
        let after = convention.effect.writes.iter().map(|region| state(region, "'new"));
        Procedure {
            inputs: arguments.chain(before).collect(),
            raises: convention.effect.raises,
            outputs: [written(convention.result, Some("r".into()))]
                .into_iter()
                .chain(after)
                .collect(),
        }
    }

    fn describe(&self, node: Node) -> Form {
        let shapes = &self.flow.shapes;
        match shapes.ty(node) {
            Type::Arrow(..) => Form::Function(self.describe_procedure(node, &[])),
            Type::Tuple(parts) if !parts.is_empty() => Form::Tuple(
                shapes.parts(node).into_iter().map(|part| self.describe(part)).collect(),
            ),
            _ => {
                let name = shapes.types.show(shapes.type_id(node), |_| "int".into());
                Form::Data(name, self.layouts.of(node))
            }
        }
    }
}

fn hidden(name: Name, layout: Layout) -> Part {
    Part { name: Some(name), form: Form::Data(String::new(), layout), is_written: false }
}
