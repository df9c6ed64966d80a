; A counter goes up from 0 in steps of 2, and is never 4. That is false.
(set-logic HORN)
(declare-fun reached (Int) Bool)
(assert (reached 0))
(assert (forall ((x Int)) (=> (reached x) (reached (+ x 2)))))
(assert (forall ((x Int)) (=> (and (reached x) (= x 4)) false)))
(check-sat)
