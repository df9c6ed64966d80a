//! The folds that any datatype has: size, top constructor, height, and those over its elements.

use hornpipe_logic::{
    Binder, ConstructorId, DatatypeId, Datatypes, Function, FunctionId, Op, Sort, Term,
};
use index_vec::IndexVec;
use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

use super::observe::Observers;
use crate::draft::Draft;

/// How many numbers of each element are followed, as for a list of pairs.
const MOST_PROJECTIONS: usize = 2;

fn call(function: FunctionId, value: &Term) -> Term {
    Term::app(Op::Call(function), vec![value.clone()], Sort::Int)
}

fn greater(a: &Term, b: &Term) -> Term {
    a.le(b).ite(b, a)
}

fn lesser(a: &Term, b: &Term) -> Term {
    a.le(b).ite(a, b)
}

/// The datatypes in sets that refer to each other, each after those that it refers to.
fn families(datatypes: &Datatypes) -> Vec<Vec<DatatypeId>> {
    let mut graph = DiGraph::<DatatypeId, ()>::new();
    let nodes: IndexVec<DatatypeId, _> = datatypes.indices().map(|id| graph.add_node(id)).collect();
    for (id, declaration) in datatypes.iter_enumerated() {
        for field in declaration.constructors.iter().flat_map(|constructor| &constructor.fields) {
            if let Sort::Data(inner) = field.sort {
                graph.add_edge(nodes[id], nodes[inner], ());
            }
        }
    }
    tarjan_scc(&graph)
        .iter()
        .map(|family| family.iter().map(|node| graph[*node]).collect())
        .collect()
}

/// A value, which is variable 0, as one constructor builds it.
struct Node {
    constructor: ConstructorId,
    /// Its fields that belong to the same family.
    children: Vec<Term>,
    /// For each other field that holds numbers, those numbers.
    elements: Vec<Vec<Term>>,
}

impl Node {
    fn projected(&self, projection: usize) -> impl Iterator<Item = Term> {
        self.elements.iter().filter_map(move |numbers| numbers.get(projection).cloned())
    }
}

/// The function that one fold is on each datatype of a family.
type Fold = FxHashMap<DatatypeId, FunctionId>;

fn apply(fold: &Fold, value: &Term) -> Term {
    call(value.sort().datatype().map(|id| fold[&id]).expect("children are of a datatype"), value)
}

struct Builder<'a> {
    datatypes: &'a Datatypes,
    observers: Observers,
    sizes: Fold,
}

impl Draft {
    /// The observers of datatypes. With `all`, there are none if that would add nothing.
    pub(super) fn folds(&mut self, all: bool) -> Option<Observers> {
        let datatypes = &self.datatypes().clone();
        let mut builder =
            Builder { datatypes, observers: Observers::default(), sizes: Fold::default() };
        let families = families(datatypes);
        families.iter().for_each(|family| builder.shape(family));
        let basic = builder.observers.functions.len();
        if all {
            families.iter().for_each(|family| builder.contents(family));
            (builder.observers.functions.len() > basic).then_some(())?;
        }
        self.add_defined_folds(&mut builder.observers);
        Some(builder.observers)
    }
}

impl Builder<'_> {
    fn nodes(&self, id: DatatypeId, family: &[DatatypeId]) -> Vec<Node> {
        let node = |constructor: ConstructorId| {
            let fields = constructor.fields_of(&Term::var(0, Sort::Data(id)), self.datatypes);
            let (children, others): (Vec<_>, Vec<_>) = fields
                .into_iter()
                .partition(|field| field.sort().datatype().is_some_and(|id| family.contains(&id)));
            let elements =
                others.iter().map(|field| self.numbers(field)).filter(|n| !n.is_empty()).collect();
            Node { constructor, children, elements }
        };
        ConstructorId::all(id, self.datatypes).map(node).collect()
    }

    /// Integers that describe an element.
    fn numbers(&self, element: &Term) -> Vec<Term> {
        match element.sort() {
            Sort::Int | Sort::Bool => vec![element.to_number()],
            Sort::Data(id) if self.sizes.contains_key(id) => vec![apply(&self.sizes, element)],
            Sort::Data(id)
                if let Ok(only) = ConstructorId::all(*id, self.datatypes).exactly_one() =>
            {
                let fields = only.fields_of(element, self.datatypes);
                fields.iter().flat_map(|field| self.numbers(field)).take(MOST_PROJECTIONS).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Defines a fold on each datatype of `family`, and observes it. `property` is given the value
    /// and its fold.
    fn fold(
        &mut self,
        name: &str,
        family: &[DatatypeId],
        case: impl Fn(&Node, &Fold) -> Term,
        property: impl Fn(&Term, &Term) -> Term,
    ) -> Fold {
        let first = self.observers.functions.next_idx();
        let fold: Fold =
            family.iter().enumerate().map(|(offset, id)| (*id, first + offset)).collect();
        for id in family {
            let value = Term::var(0, Sort::Data(*id));
            let cases = self
                .nodes(*id, family)
                .into_iter()
                .map(|node| (value.is(node.constructor), case(&node, &fold)));
            let body = cases
                .rev()
                .reduce(|(_, other), (test, case)| (true.into(), test.ite(&case, &other)));
            self.observers.functions.push(Function {
                name: name.into(),
                parameters: vec![Binder::new("value", value.sort().clone())],
                result: Sort::Int,
                body: body.map_or(Term::int(0), |(_, body)| body),
                property: property(&value, &apply(&fold, &value)),
            });
            self.observers
                .by_sort
                .entry(value.sort().clone())
                .or_default()
                .push((name.into(), apply(&fold, &value)));
        }
        fold
    }

    /// Observes the size, and the top constructor where the size does not tell it.
    fn shape(&mut self, family: &[DatatypeId]) {
        let zero = Term::int(0);
        let nodes = family.iter().flat_map(|id| self.nodes(*id, family)).collect_vec();
        if nodes.iter().any(|node| !node.children.is_empty()) {
            let size = |node: &Node, fold: &Fold| {
                let own = Term::int(!node.children.is_empty());
                Term::sum(node.children.iter().map(|child| apply(fold, child)).chain([own]))
            };
            let name =
                if nodes.iter().all(|node| node.children.len() <= 1) { "length" } else { "size" };
            let sizes = self.fold(name, family, size, |_, size| zero.le(size));
            self.sizes.extend(sizes);
        }
        for id in family {
            let (nodes, value) = (self.nodes(*id, family), Term::var(0, Sort::Data(*id)));
            let tests = match nodes.as_slice() {
                [_] => vec![true.into()],
                [a, b] if a.children.is_empty() != b.children.is_empty() => {
                    let arity = |node: &Node| node.constructor.lookup(self.datatypes).fields.len();
                    if family.len() == 1 && arity(a) + arity(b) == 1 {
                        self.numerals(if a.children.is_empty() { b } else { a });
                    }
                    let leaf = apply(&self.sizes, &value).equals(&zero);
                    [a, b].map(|node| leaf.equals(&node.children.is_empty().into())).into()
                }
                _ => {
                    let in_range = |_: &Term, tag: &Term| {
                        Term::and([zero.le(tag), tag.lt(&Term::int(nodes.len()))])
                    };
                    let tag = self.fold(
                        "constructor",
                        &[*id],
                        |node, _| Term::int(node.constructor.index),
                        in_range,
                    );
                    (0..nodes.len())
                        .map(|index| apply(&tag, &value).equals(&Term::int(index)))
                        .collect()
                }
            };
            self.observers.tests.extend(nodes.iter().map(|node| node.constructor).zip(tests));
        }
    }

    /// Notes that a datatype is the natural numbers, which their size tells apart. The checker
    /// learns this as the property of a function that compares two of them.
    fn numerals(&mut self, successor: &Node) {
        let (sort, constructor) =
            (Sort::Data(successor.constructor.datatype), successor.constructor);
        let parameters = ["left", "right"].map(|name| Binder::new(name, sort.clone())).to_vec();
        let [left, right] = [0, 1].map(|id| Term::var(id, sort.clone()));
        let predecessors = [&left, &right].map(|value| value.field(constructor, 0, sort.clone()));
        let rest = Term::app(
            Op::Call(self.observers.functions.next_idx()),
            predecessors.into(),
            Sort::Bool,
        );
        let body = left
            .is(constructor)
            .ite(&Term::and([right.is(constructor), rest]), &right.is(constructor).not());
        let property = apply(&self.sizes, &left)
            .equals(&apply(&self.sizes, &right))
            .implies(&left.equals(&right));
        self.observers.functions.push(Function {
            name: "same".into(),
            parameters,
            result: Sort::Bool,
            body,
            property,
        });
        self.observers.exact.insert(sort);
    }

    /// Observes the height of a tree, and folds over the elements.
    fn contents(&mut self, family: &[DatatypeId]) {
        let (zero, sizes) = (Term::int(0), self.sizes.clone());
        let nodes = family.iter().flat_map(|id| self.nodes(*id, family)).collect_vec();
        if nodes.iter().any(|node| node.children.len() > 1) {
            let height = |node: &Node, fold: &Fold| {
                let tallest = node
                    .children
                    .iter()
                    .map(|child| apply(fold, child))
                    .reduce(|a, b| greater(&a, &b));
                tallest.map_or(Term::int(0), |tallest| tallest.plus(&Term::int(1)))
            };
            let bounded = |value: &Term, height: &Term| {
                Term::and([zero.le(height), height.le(&apply(&sizes, value))])
            };
            self.fold("height", family, height, bounded);
        }
        let projections = nodes.iter().flat_map(|node| &node.elements).map(Vec::len).max();
        for projection in (0..projections.unwrap_or(0)).filter(|_| sizes.contains_key(&family[0])) {
            let sum = |node: &Node, fold: &Fold| {
                Term::sum(
                    node.projected(projection)
                        .chain(node.children.iter().map(|child| apply(fold, child))),
                )
            };
            self.fold("sum", family, sum, |_, _| true.into());
            self.extremes(family, &nodes, projection);
        }
    }

    /// Observes the least, the greatest and the first element, if only leaves can lack one.
    fn extremes(&mut self, family: &[DatatypeId], nodes: &[Node], projection: usize) {
        let (bare, holding): (Vec<_>, Vec<_>) =
            nodes.iter().partition(|n| n.projected(projection).next().is_none());
        let leaves_hold = holding.iter().any(|node| node.children.is_empty());
        if family.len() > 1 || bare.iter().any(|node| node.children.is_empty() == leaves_hold) {
            return;
        }
        let extreme = |pick: fn(&Term, &Term) -> Term| {
            let bare = &bare;
            move |node: &Node, fold: &Fold| {
                let own = node.projected(projection).reduce(|a, b| pick(&a, &b));
                let with_child = |best: Option<Term>, child: &Term| {
                    let Some(best) = best else { return Some(apply(fold, child)) };
                    let empty = Term::or(
                        bare.iter().filter(|_| !leaves_hold).map(|n| child.is(n.constructor)),
                    );
                    Some(empty.ite(&best, &pick(&best, &apply(fold, child))))
                };
                node.children.iter().fold(own, with_child).unwrap_or(Term::int(0))
            }
        };
        let least = self.fold("minimum", family, extreme(lesser), |_, _| true.into());
        self.fold("maximum", family, extreme(greater), |value, greatest| {
            apply(&least, value).le(greatest)
        });
        let first =
            |node: &Node, _: &Fold| node.projected(projection).next().unwrap_or(Term::int(0));
        self.fold("first", family, first, |_, _| true.into());
    }
}
