;; -*- lexical-binding: t -*-
(require 'eglot)
(add-to-list 'eglot-server-programs '(tuareg-mode "hornpipe" "lsp"))
(add-hook 'tuareg-mode-hook #'eglot-ensure)
(setq-default eglot-workspace-configuration '(:hornpipe (:termination t)))
(setq eglot-send-changes-idle-time 0.1)
