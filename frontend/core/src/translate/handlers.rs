//! Which exceptions a program can catch. Any other is a failure as soon as it is raised.

use rustc_hash::FxHashSet;

use crate::{ConstructorId, DataId, ExprKind, Pattern, Program};

/// What the program's patterns can tell about exceptions.
#[derive(Default)]
pub(super) struct Handlers {
    catch_all: bool,
    caught: FxHashSet<ConstructorId>,
    /// The exceptions whose arguments some pattern looks at.
    inspected: FxHashSet<ConstructorId>,
}

impl Handlers {
    pub(super) fn new(program: &Program) -> Self {
        let mut handlers = Self::default();
        for expr in &program.exprs {
            for arm in expr.kind.arms() {
                if let ExprKind::Try(..) = expr.kind {
                    handlers.catch(&arm.pattern);
                }
                arm.pattern.walk(&mut |pattern| match pattern {
                    Pattern::Construct(exception, parts)
                        if parts.iter().any(|part| !matches!(part, Pattern::Any)) =>
                    {
                        handlers.inspected.insert(*exception);
                    }
                    _ => {}
                });
            }
            if let ExprKind::GetField(_, constructor, _) | ExprKind::SetField { constructor, .. } =
                expr.kind
            {
                handlers.inspected.insert(constructor);
            }
        }
        handlers
    }

    fn catch(&mut self, pattern: &Pattern) {
        match pattern {
            Pattern::Construct(exception, _) => self.caught.extend([*exception]),
            Pattern::Bind(_, inner) => self.catch(inner),
            Pattern::Or(left, right) => [left, right].iter().for_each(|side| self.catch(side)),
            _ => self.catch_all = true,
        }
    }

    pub(super) fn may_catch(&self, exception: &ExprKind) -> bool {
        self.catch_all
            || match exception {
                ExprKind::Construct(constructor, _) => self.caught.contains(constructor),
                _ => !self.caught.is_empty(),
            }
    }

    /// Whether the constructor is an exception whose arguments make no difference.
    pub(super) fn ignores_fields(&self, constructor: ConstructorId) -> bool {
        constructor.data == DataId::EXN && !self.inspected.contains(&constructor)
    }
}
