//! A proof as text.

use hornpipe_check::entailment::{Literal, eliminate};
use hornpipe_logic::heap::{Heap, Role, Sequent, Slot, Step};
use hornpipe_logic::pointer::{
    Assertion, Derivation, Exit, Move, Node, Point, Program, Syntax, Triple,
};
use hornpipe_logic::{Proof, ProofNode, Term, Var};
use itertools::Itertools;

use super::Shapes;
use super::theory::Theory;

/// `heap` without the constraints on labels that follow from the others.
fn concise(heap: &Heap, slots: &[Slot]) -> Heap {
    let is_label = |var: &Var| slots[var.id as usize].role == Role::Label;
    let is_order = |fact: &Term| fact.vars().iter().any(is_label);
    let labels = heap.vars().into_iter().filter(is_label).collect_vec();
    let mut heap = heap.clone();
    for position in (0..heap.pure.len()).rev() {
        if is_order(&heap.pure[position]) {
            let fact = heap.pure.remove(position);
            let natural = labels.iter().map(|it| Term::int(0).le(&it.clone().into()));
            let others = heap.pure.iter().filter(|it| is_order(it)).cloned().chain(natural);
            if !eliminate(&labels, others.chain([fact.not()]).collect()).contains(&false.into()) {
                heap.pure.insert(position, fact);
            }
        }
    }
    heap
}

impl Theory<'_> {
    /// `heap` without the facts that go without saying.
    pub(super) fn tidy(&self, heap: &Heap, slots: &[Slot]) -> Heap {
        let mut heap = concise(heap, slots);
        let is_equation = |fact: &&Term| Literal::of(fact).is_some_and(|it| it.equal);
        let bare = Heap {
            exists: Vec::new(),
            pure: heap.pure.iter().filter(is_equation).cloned().collect(),
            ..heap.clone()
        };
        if let Some(state) = self.open(slots, &Assertion { bound: Vec::new(), heap: bare }) {
            let is_news = |fact: &Term| self.calculus.assume(&state, &fact.not()).is_some();
            heap.pure.retain(|fact| is_equation(&fact) || is_news(fact));
        }
        heap
    }
}

impl Shapes {
    /// The proof as text, and its step for each contract and entry of `program`. A step stands for
    /// all the paths from the start of a procedure, or from one case of an invariant, or for a lemma.
    pub fn show(&self, program: &Program) -> (Proof<String, String>, Vec<usize>) {
        let certificate = &self.certificate;
        let nodes = certificate.nodes.iter().zip(&self.edges).map(|(node, edges)| {
            let mut rules = Vec::new();
            node.derivation.iter().for_each(|it| self.collect_rules(program, it, &mut rules));
            let rule = if rules.is_empty() {
                "absurd".into()
            } else {
                rules.into_iter().unique().join(", ")
            };
            ProofNode { sequent: self.claim(program, node), rule, premises: edges.clone() }
        });
        let lemmas = certificate.lemmas.iter().map(|proof| {
            let sequent = self.lemma(&proof.nodes[0].sequent);
            ProofNode { sequent, rule: "induction".into(), premises: Vec::new() }
        });
        let is_root = |node: &Node| {
            let triple = &certificate.triples[node.triple];
            node.point == Point::START
                && (triple.contract.is_some() || program.entries.contains(&triple.procedure))
        };
        let roots = certificate.nodes.iter().positions(is_root).collect();
        (Proof { nodes: nodes.chain(lemmas).collect() }, roots)
    }

    /// `{before} procedure {after}`, with the point unless it is the start.
    fn claim(&self, program: &Program, node: &Node) -> String {
        let Triple { procedure, fixed, ensures, .. } = &self.certificate.triples[node.triple];
        let show = |Assertion { bound, heap }: &Assertion, shown: usize| {
            let hidden = bound[shown..]
                .iter()
                .map(|it| Slot::new(format!("{}'", it.name.trim_end_matches('\'')), it.role));
            let slots = fixed.iter().chain(&bound[..shown]).cloned().chain(hidden).collect_vec();
            self.reduction.program.printer(&slots, Syntax::Cyclist).heap(&concise(heap, &slots))
        };
        let procedure = &program.procedures[*procedure];
        let after = ensures[Exit::RETURN]
            .iter()
            .map(|it| show(it, procedure.exits[Exit::RETURN].len()))
            .join(" \\/ ");
        let after = if after.is_empty() { "false" } else { &after };
        let place = if node.point == Point::START {
            String::new()
        } else {
            format!(" from {}", node.point.raw())
        };
        format!(
            "{{{}}} {}{place} {{{after}}}",
            show(&node.assertion, node.holders.len()),
            procedure.name
        )
    }

    fn lemma(&self, sequent: &Sequent) -> String {
        let slots = sequent.slots(&[]);
        let printer = self.reduction.program.printer(&slots, Syntax::Cyclist);
        let outside =
            sequent.outside.iter().map(|it| format!(" * outside({})", printer.term(it))).join("");
        format!("{}{outside} |- {}", printer.heap(&sequent.left), printer.formula(&sequent.right))
    }

    fn collect_rules(&self, program: &Program, derivation: &Derivation, rules: &mut Vec<String>) {
        let shapes = &self.reduction.program.definitions.shapes;
        rules.push(match &derivation.first {
            Move::Rewrite(Step::Unfold(_)) => "unfold".into(),
            Move::Rewrite(Step::Fold { shape, .. }) => format!("fold {}", shapes[*shape].name),
            Move::Rewrite(Step::Apply { .. }) => "lemma".into(),
            Move::Rewrite(Step::Choose(..) | Step::Measure(_)) => "choose".into(),
            Move::Rewrite(_) => "cases".into(),
            Move::Execute => "execute".into(),
            Move::Call(id, _) => {
                format!("call {}", program.procedures[self.certificate.triples[*id].procedure].name)
            }
            Move::Link(..) => "link".into(),
            Move::Leave(..) => "return".into(),
            Move::Fail(_) => "left to the contents".into(),
            Move::GiveUp(_) => "not proved".into(),
        });
        derivation.then.iter().for_each(|rest| self.collect_rules(program, rest, rules));
    }
}
