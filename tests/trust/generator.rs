//! Seeded, well-typed OCaml programs, grown from the rules in `rules.txt`.

use std::collections::BTreeMap;
use std::fmt;

use fastrand::Rng;
use itertools::Itertools;

const DECLARATIONS: &str = "\
type shape = Line of int | Dot | Box of int * int | Blank
type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree
type account = { owner : int; mutable balance : int }
exception Stop of int
external unknown : int -> int = \"unknown\"
let log = ref 0
let mix a b = 3 * a + b
let note n = log := mix !log n
let rec fold f = function Leaf -> 0 | Node (l, x, r) -> mix (mix (fold f l) (f x)) (fold f r + 1)
let twice f x = f (f x)
let compose f g x = f (g x)
let rec iterate f n x = if n <= 0 then x else f (iterate f (n - 1) x)
let rec size = function Leaf -> 0 | Node (l, _, r) -> size l + 1 + size r
let rec insert (x : int) = function
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, y, r) -> if x < y then Node (insert x l, y, r) else Node (l, y, insert x r)
";

/// The type constructors that come with each feature.
const FEATURE_TYPES: [(&str, &[&str]); 11] = [
    ("core", &["int", "int", "int", "bool"]),
    ("functions", &["fn", "fn"]),
    ("tuples", &["pair"]),
    ("lists", &["list"]),
    ("measures", &["list", "tree"]),
    ("variants", &["option", "shape", "tree"]),
    ("references", &["ref", "ref"]),
    ("records", &["account"]),
    ("arrays", &["array"]),
    ("strings", &["string", "char"]),
    ("floats", &["float"]),
];

/// What [`Style::Stateful`] programs are made of.
const STATE_TYPES: [&str; 14] = [
    "int ref",
    "int ref",
    "int ref",
    "account",
    "int array",
    "int ref ref",
    "int ref list",
    "int ref array",
    "int ref option",
    "int ref int ref pair",
    "unit unit fn",
    "int ref unit fn",
    "unit int ref fn",
    "unit unit fn ref",
];
const STATEMENTS: [&str; 14] = [
    "`unit`",
    "`unit`",
    "`int ref` := `int`",
    "`a ref` := `a`",
    "`a unit fn` `a`",
    "!`unit unit fn ref` ()",
    "incr (`unit int ref fn` ())",
    "incr !`int ref ref`",
    "incr (fst `int ref a pair`)",
    "`account`.balance <- `int`",
    "try `a array`.(0) <- `a`; `unit` with _ -> `unit`",
    "List.iter `a unit fn` `a list`",
    "Array.iter `a unit fn` `a array`",
    "match `a option` with Some $x -> `unit; x: a` | None -> ()",
];

#[derive(Clone, Debug, PartialEq, Eq)]
struct Type(&'static str, Vec<Type>);

type Instance = BTreeMap<&'static str, Type>;

fn arity(constructor: &str) -> usize {
    match constructor {
        "fn" | "pair" => 2,
        "list" | "option" | "tree" | "ref" | "array" => 1,
        _ => 0,
    }
}

impl Type {
    fn parse(postfix: &'static str) -> Type {
        let mut stack = Vec::new();
        for word in postfix.split_whitespace() {
            let arguments = stack.split_off(stack.len() - arity(word));
            stack.push(Type(word, arguments));
        }
        stack.into_iter().exactly_one().expect(postfix)
    }

    fn is_variable(&self) -> bool {
        self.0.len() == 1
    }

    fn has_functions(&self) -> bool {
        self.0 == "fn" || self.1.iter().any(Type::has_functions)
    }

    /// A function that sums up a value of this type as an integer.
    fn digest(&self) -> String {
        let part = |position: usize| self.1[position].digest();
        let body = match self.0 {
            "int" => "x".to_owned(),
            "bool" => "if x then 1 else 0".to_owned(),
            "char" => "Char.code x".to_owned(),
            "float" => "compare x 0.1".to_owned(),
            "string" => "String.fold_left (fun n c -> mix n (Char.code c)) 1 x".to_owned(),
            "shape" => {
                "match x with Line n -> n | Box (w, h) -> mix w h | Dot -> 7 | _ -> 8".into()
            }
            "account" => "mix x.owner x.balance".to_owned(),
            "list" => format!("List.fold_left (fun n y -> mix n ({} y)) 1 x", part(0)),
            "array" => format!("Array.fold_left (fun n y -> mix n ({} y)) 1 x", part(0)),
            "option" => format!("match x with None -> 9 | Some y -> {} y", part(0)),
            "tree" => format!("fold {} x", part(0)),
            "ref" => format!("{} !x", part(0)),
            "pair" => format!("mix ({} (fst x)) ({} (snd x))", part(0), part(1)),
            "fn" if self.1[0].0 == "int" => format!("{} (x 1)", part(1)),
            _ => "0".to_owned(),
        };
        format!("(fun (x : {self}) -> {body})")
    }

    fn depth(&self) -> usize {
        1 + self.1.iter().map(Type::depth).max().unwrap_or(0)
    }

    /// `instance`, extended so that it turns this pattern into `ty`.
    fn matching(&self, ty: &Type, mut instance: Instance) -> Option<Instance> {
        if self.is_variable() {
            let fits = self.0 != "d" || !ty.has_functions();
            (fits && instance.entry(self.0).or_insert_with(|| ty.clone()) == ty).then_some(instance)
        } else {
            let mut parts = self.1.iter().zip(&ty.1);
            let instance = (self.0 == ty.0).then_some(instance)?;
            parts.try_fold(instance, |instance, (pattern, ty)| pattern.matching(ty, instance))
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0, self.1.as_slice()) {
            ("fn", [from, to]) => write!(f, "({from} -> {to})"),
            ("pair", [left, right]) => write!(f, "({left} * {right})"),
            (name, [argument]) => write!(f, "{argument} {name}"),
            (name, _) => f.write_str(name),
        }
    }
}

#[derive(Clone)]
struct Rule {
    result: Type,
    text: &'static str,
}

/// A program that defines `subject`, which takes two integers and more, and returns an integer.
pub(crate) struct Generated {
    pub(crate) text: String,
    /// The types of the parameters after the two integers.
    pub(crate) more_parameters: Vec<String>,
    /// Some lists of arguments for it.
    pub(crate) arguments: Vec<String>,
}

/// What kind of program a seed gives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// A deep expression with only a few features, so that they meet each other often.
    Deep,
    /// One rule, all of whose behaviour counts. These seeds go through the rules in turn.
    CloseUp,
    /// Mutable values that may share parts, then statements, then a digest of all the state.
    Stateful,
}

impl Style {
    fn of(seed: u64) -> Self {
        [Self::Deep, Self::CloseUp, Self::Stateful][seed as usize % 3]
    }
}

pub(crate) fn generate(seed: u64, depth: u32, with_choices: bool) -> Generated {
    let mut generator = Generator::new(seed, with_choices);
    let mut text = String::from(DECLARATIONS);
    let style = Style::of(seed);
    for _ in 0..if style == Style::CloseUp { 0 } else { generator.rng.u32(0..=depth) } {
        text += &generator.definition(depth - 1);
    }
    let int = Type::parse("int");
    let more = (0..generator.rng.u32(0..3)).map(|_| generator.any_type(2, true)).collect_vec();
    let types = [int.clone(), int.clone()].into_iter().chain(more.clone()).collect_vec();
    let outer = std::mem::take(&mut generator.scope);
    let mut arguments = || types.iter().map(|ty| generator.leaf(ty)).join(" ");
    let arguments = (0..8).map(|_| arguments()).collect();
    generator.scope = outer;
    text += &generator.function("subject", &types, &int, |generator| match style {
        Style::Deep => generator.expression(&int, depth),
        Style::Stateful => generator.statements(depth - 1),
        Style::CloseUp => {
            let rules = all_rules(with_choices).flat_map(|(_, rules)| rules).collect_vec();
            // With a prime stride, even a few seeds meet all parts of the file.
            generator.close_up(&rules[(seed / 3) as usize % rules.len() * 7919 % rules.len()])
        }
    });
    if text.contains("(S.") || text.contains("(T.") {
        text.insert_str(0, "module S = Set.Make (Int) module T = Map.Make (Int)\n");
    }
    Generated { text, more_parameters: more.iter().map(Type::to_string).collect(), arguments }
}

/// The rules of each feature.
fn all_rules(with_choices: bool) -> impl Iterator<Item = (&'static str, Vec<Rule>)> {
    let features = include_str!("rules.txt").split("\n[").skip(1).map(|section| {
        let (feature, lines) = section.split_once(']').expect("a feature has a name");
        let lines = lines.lines().filter_map(|line| line.split_once(" => "));
        (feature, lines.map(|(ty, text)| Rule { result: Type::parse(ty), text }).collect())
    });
    features.filter(move |(feature, _)| with_choices || *feature != "choices")
}

struct Generator {
    rng: Rng,
    rules: Vec<Rule>,
    constructors: Vec<&'static str>,
    scope: Vec<(String, Type)>,
    names: u32,
    /// Whether operands and calls of functions are noted in `log`.
    is_logging: bool,
}

impl Generator {
    fn new(seed: u64, with_choices: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (mut rules, mut constructors) = (Vec::new(), Vec::new());
        let odds = rng.u32(3..8);
        for (feature, own) in all_rules(with_choices) {
            let is_needed = feature == "references" && Style::of(seed) == Style::Stateful;
            if rng.u32(0..odds) == 0 || feature == "core" || is_needed {
                // Small features are repeated, so that the core does not crowd them out.
                rules.extend(own.iter().cycle().take(own.len().max(24)).cloned());
                let types = FEATURE_TYPES.iter().filter(|(name, _)| *name == feature);
                constructors.extend(types.flat_map(|(_, types)| *types));
            }
        }
        Self { rng, rules, constructors, scope: Vec::new(), names: 0, is_logging: false }
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn any_type(&mut self, depth: u32, with_functions: bool) -> Type {
        let name = *self.rng.choice(&self.constructors).expect("the core has types");
        if depth == 0 && arity(name) > 0 || name == "fn" && !with_functions {
            return Type::parse("int");
        }
        Type(name, (0..arity(name)).map(|_| self.any_type(depth - 1, with_functions)).collect())
    }

    /// A value, or a function of one or two parameters.
    fn definition(&mut self, depth: u32) -> String {
        let name = self.fresh("top");
        let parameters = (0..self.rng.u32(0..3)).map(|_| self.any_type(1, true)).collect_vec();
        let result = self.any_type(1, true);
        let depth = if parameters.is_empty() { 1 } else { depth };
        let text = self.function(&name, &parameters, &result, |g| g.expression(&result, depth));
        let ty = parameters.into_iter().rfold(result, |to, from| Type("fn", vec![from, to]));
        self.scope.push((name, ty));
        text
    }

    fn function(
        &mut self,
        name: &str,
        parameters: &[Type],
        result: &Type,
        body: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let outer = self.scope.len();
        let mut text = format!("let {name}");
        for ty in parameters {
            let parameter = self.fresh("p");
            text += &format!(" ({parameter} : {ty})");
            self.scope.push((parameter, ty.clone()));
        }
        let body = body(self);
        self.scope.truncate(outer);
        format!("{text} : {result} =\n  {body}\n")
    }

    /// One use of `rule`, and a digest of its result, its order of evaluation and its effects.
    fn close_up(&mut self, rule: &Rule) -> String {
        self.is_logging = self.rng.u32(0..3) > 0;
        let mut instance = Instance::new();
        let ty = self.instantiate(&rule.result, &mut instance);
        let depth = self.rng.u32(0..2);
        let used = self.expand(rule.text, instance, depth);
        let (digest, state) = (ty.digest(), self.digest_of_scope());
        format!("let result = {used} in\n  let n = {digest} result in mix n !log + {state}")
    }

    fn statements(&mut self, depth: u32) -> String {
        let mut text = String::new();
        for _ in 0..self.rng.u32(2..=4) {
            let ty = Type::parse(STATE_TYPES[self.rng.usize(..STATE_TYPES.len())]);
            let (name, depth) = (self.fresh("s"), self.rng.u32(0..=depth));
            text += &format!("let {name} : {ty} = {} in\n  ", self.expression(&ty, depth));
            self.scope.push((name, ty));
        }
        for _ in 0..self.rng.u32(1..=4) {
            let (form, depth) =
                (STATEMENTS[self.rng.usize(..STATEMENTS.len())], self.rng.u32(0..=depth));
            text += &format!("({});\n  ", self.expand(form, Instance::new(), depth));
        }
        text + &self.digest_of_scope()
    }

    /// Functions are left out, since calling them would change the state.
    fn digest_of_scope(&self) -> String {
        let data = self.scope.iter().filter(|(_, ty)| !ty.has_functions()).zip(1..);
        data.map(|((name, ty), weight)| format!("{weight} * {} {name}", ty.digest())).join(" + ")
    }

    /// A variable of this type, more likely a recent one.
    fn variable(&mut self, ty: &Type) -> Option<String> {
        let candidates = self.scope.iter().filter(|(_, other)| other == ty).collect_vec();
        let position = self.rng.usize(..candidates.len().max(1));
        let position = position.max(self.rng.usize(..candidates.len().max(1)));
        candidates.get(position).map(|(name, _)| name.clone())
    }

    fn expression(&mut self, ty: &Type, depth: u32) -> String {
        let stops_early = ty.0 != "int" && self.rng.bool() || depth < 2 && self.rng.u32(0..8) == 0;
        if let Some(name) = self.variable(ty).filter(|_| stops_early) {
            return name;
        }
        if depth == 0 || ty.depth() > 4 {
            return self.leaf(ty);
        }
        loop {
            let rule = self.rng.choice(&self.rules).expect("the core has rules").clone();
            if let Some(instance) = rule.result.matching(ty, Instance::new()) {
                return self.expand(rule.text, instance, depth - 1);
            }
        }
    }

    fn expand(&mut self, text: &'static str, mut instance: Instance, depth: u32) -> String {
        let suffix = self.fresh("");
        let mut out = String::new();
        for (position, piece) in text.split('`').enumerate() {
            if position % 2 == 0 {
                out += &self.fill_in(piece, &suffix);
                continue;
            }
            let (pattern, variables) = piece.split_once(';').unwrap_or((piece, ""));
            let pattern = Type::parse(pattern);
            self.aim_at_a_variable(&pattern, &mut instance);
            let outer = self.scope.len();
            for (name, ty) in variables.split(',').filter_map(|variable| variable.split_once(':')) {
                let ty = self.instantiate(&Type::parse(ty), &mut instance);
                self.scope.push((format!("{}{suffix}", name.trim()), ty));
            }
            let ty = self.instantiate(&pattern, &mut instance);
            let mut operand = self.expression(&ty, depth);
            if self.is_logging {
                let newest = self.scope[outer..].last();
                let bound = newest.map(|(name, ty)| format!(" + {} {name}", ty.digest()));
                operand = format!("(note ({position}{}); {operand})", bound.unwrap_or_default());
            }
            out += &operand;
            self.scope.truncate(outer);
        }
        out
    }

    /// Replaces each `$x` and `#`.
    fn fill_in(&mut self, piece: &str, suffix: &str) -> String {
        let mut out = String::new();
        let mut characters = piece.chars();
        while let Some(character) = characters.next() {
            match character {
                '$' => out.extend(characters.next().into_iter().chain(suffix.chars())),
                '#' => out += &self.number(),
                _ => out.push(character),
            }
        }
        out
    }

    /// Settles the open parts of `pattern` so that a variable in scope could fill the hole.
    fn aim_at_a_variable(&mut self, pattern: &Type, instance: &mut Instance) {
        let fitting =
            self.scope.iter().filter_map(|(_, ty)| pattern.matching(ty, instance.clone()));
        if let Some(settled) = self.rng.choice(fitting.collect_vec())
            && (!pattern.is_variable() || self.rng.bool())
        {
            *instance = settled;
        }
    }

    fn instantiate(&mut self, pattern: &Type, instance: &mut Instance) -> Type {
        if pattern.is_variable() {
            let name = pattern.0;
            return instance.entry(name).or_insert_with(|| self.any_type(1, name != "d")).clone();
        }
        Type(pattern.0, pattern.1.iter().map(|part| self.instantiate(part, instance)).collect())
    }

    fn number(&mut self) -> String {
        match self.rng.i32(-2..=4) {
            negative @ ..0 => format!("({negative})"),
            other => other.to_string(),
        }
    }

    fn leaf(&mut self, ty: &Type) -> String {
        if let Some(name) = self.variable(ty).filter(|_| self.rng.u32(0..5) > 0) {
            return name;
        }
        let has_state = self.scope.iter().any(|(_, ty)| *ty == Type::parse("int ref"));
        let forms: &[&'static str] = match ty.0 {
            "int" if has_state => &["#", "(!`int ref`)"],
            "unit" if has_state => &["(incr `int ref`)", "(`int ref` := `int`)"],
            "int" => &["#"],
            "unit" => &["()"],
            "bool" => &["true", "false", "(`int` < `int`)", "(`int` >= #)"],
            "string" => &["\"\"", "\"a\"", "\"ab\"", "\"b\\n\\200\""],
            "char" => &["'a'", "'b'", "'\\255'"],
            "float" => &["0.", "0.1", "(-2.5)", "1e12", "nan"],
            "shape" => &["Dot", "Blank", "(Line `int`)", "(Box (`int`, `int`))"],
            "account" => &["{ owner = `int`; balance = `int` }"],
            "list" => &["[]", "[`a`]", "[`a`; `a`; `a`]"],
            "option" => &["None", "(Some `a`)", "(Some `a`)"],
            "tree" => &["Leaf", "(Node (Leaf, `a`, Leaf))"],
            "ref" => &["(ref `a`)"],
            "array" => &["[||]", "[| `a` |]", "[| `a`; `a`; `a` |]"],
            "pair" => &["(`a`, `b`)"],
            _ => &["(fun $x -> `b; x: a`)"],
        };
        let form = forms[self.rng.usize(..forms.len())];
        self.expand(form, ["a", "b"].into_iter().zip(ty.1.clone()).collect(), 0)
    }
}
