; Like towers.smt2, but the moves outgrow any multiple of the discs.
(set-logic HORN)
(declare-fun moves (Int Int) Bool)
(assert (forall ((n Int) (m Int)) (=> (and (= n 0) (= m 0)) (moves n m))))
(assert (forall ((n Int) (a Int) (b Int))
  (=> (and (moves n a) (moves n b)) (moves (+ n 1) (+ a 1 b)))))
(assert (forall ((n Int) (m Int)) (=> (and (moves n m) (> m (* 20 n))) false)))
(check-sat)
