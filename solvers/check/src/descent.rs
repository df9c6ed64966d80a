//! The descent condition: every infinite path has a tail along which some trace progresses
//! infinitely often.
//!
//! An infinite path ends up inside one strongly connected component. If it passes a chosen node of
//! that component infinitely often then, by Ramsey's theorem, it descends provided that every loop
//! through that node does when repeated for ever. Otherwise it ends up in a component of what is
//! left without the node. Loops are infinitely many, but their sloped relations are not.
//!
//! So each loop through one node is computed as a bit matrix between the tags at its start and its
//! end, keeping only the weakest. Two cases need none of that: a cycle without progress refutes the
//! condition, and a cycle that overlaps no other is followed once.

use std::collections::VecDeque;
use std::iter::successors;

use hornpipe_logic::{Tag, TracePair, cyclic_parts};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// An edge of a graph whose nodes are numbers.
#[derive(Clone, Copy, Debug)]
pub struct TraceEdge<'a> {
    /// The conclusion.
    pub from: usize,
    /// The premise.
    pub to: usize,
    /// How tags carry over.
    pub trace: &'a [TracePair],
}

/// Whether the graph with these edges meets the descent condition.
pub fn descends(edges: &[TraceEdge]) -> bool {
    stuck_loop(edges).is_none()
}

/// A closed path along which no trace progresses infinitely often when it is repeated for ever.
/// There is one exactly when the descent condition fails.
pub fn stuck_loop<'a>(edges: &[TraceEdge<'a>]) -> Option<Vec<TraceEdge<'a>>> {
    let flat = edges.iter().filter(|edge| edge.trace.iter().all(|pair| !pair.progress));
    if let Some(edges) = components(&flat.copied().collect_vec()).first() {
        return Component::new(edges).stuck_loop();
    }
    let mut pending = components(edges);
    while let Some(mut edges) = pending.pop() {
        if let Some(shrinks) = common_measure(&edges) {
            edges.retain(|edge| !edge.trace.contains(&shrinks));
        } else {
            let component = Component::new(&edges);
            if let Some(found) = component.stuck_loop() {
                return Some(found);
            }
            edges.retain(|edge| edge.from != component.head);
        }
        pending.extend(components(&edges));
    }
    None
}

/// The progress of a tag that every edge carries over to itself. A path that fails to descend ends
/// up avoiding the edges that have it.
fn common_measure(edges: &[TraceEdge]) -> Option<TracePair> {
    let own = |edge: &TraceEdge| {
        edge.trace.iter().filter(|pair| pair.from == pair.to).map(|pair| pair.from).collect_vec()
    };
    let common = edges.iter().map(own).reduce(|mut common, tags| {
        common.retain(|tag| tags.contains(tag));
        common
    });
    let mut progress = common?.into_iter().map(|tag| TracePair::shrinks(tag, tag));
    progress.find(|pair| edges.iter().any(|edge| edge.trace.contains(pair)))
}

/// The edges inside each strongly connected component that has any.
pub(crate) fn components<'a>(edges: &[TraceEdge<'a>]) -> Vec<Vec<TraceEdge<'a>>> {
    let parts = cyclic_parts(&edges.iter().map(|edge| (edge.from, edge.to)).collect_vec());
    let mut inside = vec![Vec::new(); parts.iter().flatten().max().map_or(0, |last| last + 1)];
    for (edge, part) in edges.iter().zip(parts) {
        if let Some(part) = part {
            inside[part].push(*edge);
        }
    }
    inside
}

/// A strongly connected graph in which each node's tags are numbered from zero.
struct Component<'a> {
    /// The node whose loops are examined.
    head: usize,
    exits: FxHashMap<usize, Vec<Exit<'a>>>,
    /// How many tags the head has.
    origins: usize,
}

struct Exit<'a> {
    edge: TraceEdge<'a>,
    /// How many tags the target has.
    tags: usize,
    trace: Vec<TracePair>,
}

impl<'a> Component<'a> {
    fn new(edges: &[TraceEdge<'a>]) -> Self {
        // A tag from which no trace goes on is of no use.
        let mut tags: FxHashMap<usize, Vec<Tag>> = FxHashMap::default();
        for edge in edges {
            tags.entry(edge.from).or_default().extend(edge.trace.iter().map(|pair| pair.from));
        }
        for tags in tags.values_mut() {
            tags.sort_unstable();
            tags.dedup();
        }
        let number = |node, tag| tags[&node].binary_search(&tag).ok().map(|index| index as Tag);
        let mut exits: FxHashMap<usize, Vec<Exit<'a>>> = FxHashMap::default();
        for edge in edges {
            let trace = edge.trace.iter().filter_map(|pair| {
                let (from, to) = (number(edge.from, pair.from)?, number(edge.to, pair.to)?);
                Some(TracePair { from, to, ..*pair })
            });
            let exit = Exit { edge: *edge, tags: tags[&edge.to].len(), trace: trace.collect() };
            exits.entry(edge.from).or_default().push(exit);
        }
        // In a proof the first node is the outermost companion, which breaks the most cycles.
        let head = edges.iter().map(|edge| edge.from).min().expect("a component has an edge");
        Self { head, exits, origins: tags[&head].len() }
    }

    /// Closes the relations of paths from the head under extension by an edge. Only the weakest
    /// are kept: a path that has all the traces of another descends wherever that one does.
    fn stuck_loop(&self) -> Option<Vec<TraceEdge<'a>>> {
        let mut weakest: FxHashMap<usize, Vec<Sloped>> = FxHashMap::default();
        // Each path that is kept is an earlier one, if any, and one more edge.
        let mut paths: Vec<(Option<usize>, TraceEdge)> = Vec::new();
        let mut pending = VecDeque::from([(self.head, None, Sloped::identity(self.origins))]);
        // A cycle that overlaps no other needs only one trip round it.
        let is_one_cycle = self.exits.values().all(|exits| exits.len() == 1);
        while let Some((node, path, relation)) = pending.pop_front() {
            for exit @ Exit { edge, .. } in &self.exits[&node] {
                let longer = relation.then(exit);
                let known = weakest.entry(edge.to).or_default();
                if known.iter().any(|other| other.is_within(&longer)) {
                    continue;
                }
                if edge.to == self.head && !longer.descends_when_repeated() {
                    let steps = successors(Some((path, *edge)), |step| Some(paths[step.0?]));
                    return Some(
                        steps.map(|step| step.1).collect_vec().into_iter().rev().collect(),
                    );
                }
                if edge.to == self.head && is_one_cycle {
                    return None;
                }
                known.retain(|other| !longer.is_within(other));
                known.push(longer.clone());
                pending.push_back((edge.to, Some(paths.len()), longer));
                paths.push((path, *edge));
            }
        }
        None
    }
}

/// The traces along a path, as a bit matrix: a row for each tag at its end, a column for each tag
/// at its start.
#[derive(Clone)]
struct Sloped {
    /// The words in a row.
    width: usize,
    words: Vec<Word>,
}

/// Sixty-four columns of a row.
#[derive(Clone, Copy, Default)]
struct Word {
    /// Where there is a trace.
    traced: u64,
    /// Where there is one that progresses.
    shrunk: u64,
}

impl Sloped {
    fn identity(tags: usize) -> Self {
        let width = tags.div_ceil(64);
        let mut words = vec![Word::default(); tags * width];
        for tag in 0..tags {
            words[tag * width + tag / 64].traced = 1 << (tag % 64);
        }
        Self { width, words }
    }

    fn then(&self, exit: &Exit) -> Self {
        let width = self.width;
        let mut words = vec![Word::default(); exit.tags * width];
        for pair in &exit.trace {
            for column in 0..width {
                let source = self.words[pair.from as usize * width + column];
                words[pair.to as usize * width + column].absorb(source, pair.progress);
            }
        }
        Self { width, words }
    }

    fn is_within(&self, other: &Self) -> bool {
        let mut pairs = self.words.iter().zip(&other.words);
        pairs.all(|(a, b)| a.traced & !b.traced == 0 && a.shrunk & !b.shrunk == 0)
    }

    /// Whether some tag lies on a progressing cycle of this loop's relation, by Warshall's closure.
    fn descends_when_repeated(&self) -> bool {
        let (width, mut words) = (self.width, self.words.clone());
        let tags = words.len().checked_div(width).unwrap_or(0);
        let entry = |words: &[Word], row: usize, column: usize| {
            let word = words[row * width + column / 64];
            (word.traced >> (column % 64) & 1 == 1).then_some(word.shrunk >> (column % 64) & 1 == 1)
        };
        for (middle, row) in (0..tags).cartesian_product(0..tags) {
            let Some(progress) = entry(&words, row, middle) else { continue };
            for column in 0..width {
                let source = words[middle * width + column];
                words[row * width + column].absorb(source, progress);
            }
        }
        (0..tags).any(|tag| entry(&words, tag, tag) == Some(true))
    }
}

impl Word {
    /// Adds the traces of `source`, each followed by one more step.
    fn absorb(&mut self, source: Word, progress: bool) {
        self.traced |= source.traced;
        self.shrunk |= if progress { source.traced } else { source.shrunk };
    }
}
