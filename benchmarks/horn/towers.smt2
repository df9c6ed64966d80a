; The moves for the towers of Hanoi are at least twice the discs, less one.
(set-logic HORN)
(declare-fun moves (Int Int) Bool)
(assert (forall ((n Int) (m Int)) (=> (and (= n 0) (= m 0)) (moves n m))))
(assert (forall ((n Int) (a Int) (b Int))
  (=> (and (moves n a) (moves n b)) (moves (+ n 1) (+ a 1 b)))))
(assert (forall ((n Int) (m Int)) (=> (and (moves n m) (< m (- (* 2 n) 1))) false)))
(check-sat)
