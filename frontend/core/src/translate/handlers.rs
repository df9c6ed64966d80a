//! Which exceptions a program can catch. Any other is a failure as soon as it is raised.

use rustc_hash::FxHashSet;

use crate::caught::Caught;
use crate::{ConstructorId, DataId, ExprKind, Pattern, Program};

/// What the program's patterns can tell about exceptions.
#[derive(Default)]
pub(super) struct Handlers {
    caught: Caught,
    /// The exceptions whose arguments some pattern looks at.
    inspected: FxHashSet<ConstructorId>,
}

impl Handlers {
    pub(super) fn new(program: &Program) -> Self {
        let mut handlers = Self::default();
        for expr in &program.exprs {
            for arm in expr.kind.arms() {
                if let ExprKind::Try(..) = expr.kind {
                    handlers.caught.add(&arm.pattern);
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

    pub(super) fn may_catch(&self, exception: &ExprKind) -> bool {
        self.caught.all
            || match exception {
                ExprKind::Construct(constructor, _) => {
                    self.caught.constructors.contains(constructor)
                }
                _ => !self.caught.constructors.is_empty(),
            }
    }

    /// Whether the constructor is an exception whose arguments make no difference.
    pub(super) fn ignores_fields(&self, constructor: ConstructorId) -> bool {
        constructor.data == DataId::EXN && !self.inspected.contains(&constructor)
    }
}
