; A counter goes up from 0 in steps of 2, and is never negative.
(set-logic HORN)
(declare-fun reached (Int) Bool)
(assert (reached 0))
(assert (forall ((x Int)) (=> (reached x) (reached (+ x 2)))))
(assert (forall ((x Int)) (=> (and (reached x) (< x 0)) false)))
(check-sat)
