; Like fill.smt2, but the first slot is skipped.
(set-logic HORN)
(declare-fun loop (Int Int (Array Int Int)) Bool)
(assert (forall ((i Int) (n Int) (a (Array Int Int))) (=> (= i 1) (loop i n a))))
(assert (forall ((i Int) (n Int) (a (Array Int Int)))
  (=> (and (loop i n a) (< i n)) (loop (+ i 1) n (store a i i)))))
(assert (forall ((i Int) (n Int) (a (Array Int Int)) (k Int))
  (=> (and (loop i n a) (>= i n) (<= 0 k) (< k n) (distinct (select a k) k)) false)))
(check-sat)
