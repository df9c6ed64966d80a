; There is no model, and the only derivation is too long to be written down.
(declare-fun ack (Int Int Int) Bool)
(assert (forall ((n Int)) (ack 0 n (+ n 1))))
(assert (forall ((m Int) (r Int)) (=> (and (> m 0) (ack (- m 1) 1 r)) (ack m 0 r))))
(assert (forall ((m Int) (n Int) (s Int) (r Int))
  (=> (and (> m 0) (> n 0) (ack m (- n 1) s) (ack (- m 1) s r)) (ack m n r))))
(assert (forall ((r Int)) (=> (ack 5 5 r) false)))
(check-sat)
