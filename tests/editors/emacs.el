;; -*- lexical-binding: t -*-
;; Does what a user would in Emacs, and writes what the editor then shows, as JSON.
;; tests/python/test_editors.py starts it and judges the result.

(defun wait-for (what find)
  (with-timeout (60 (error "There is no %s" what))
    (let (found)
      (while (not (setq found (save-current-buffer (funcall find))))
        (accept-process-output nil 0.02))
      found)))

(defun mark-with (words)
  (wait-for words
            (lambda ()
              ;; Emacs is never idle in batch mode, so no timer does this.
              (flymake-start)
              (seq-find (lambda (it) (string-match-p words (flymake-diagnostic-text it)))
                        (flymake-diagnostics)))))

(defun message-of (mark)
  (replace-regexp-in-string "\\`hornpipe[^:]*: " "" (flymake-diagnostic-text mark)))

(defun hover ()
  (let (text)
    (eglot-hover-eldoc-function (lambda (shown &rest _) (setq text shown)))
    (substring-no-properties (wait-for "hover" (lambda () text)))))

(find-file (pop command-line-args-left))
(run-hooks 'post-command-hook)
(wait-for "server" #'eglot-managed-p)

(let* ((failure (mark-with "assertion fails"))
       (seen `(:failure ,(message-of failure)
               :marked ,(buffer-substring-no-properties (flymake-diagnostic-beg failure)
                                                        (flymake-diagnostic-end failure))))
       (text "More "))
  (search-forward "double n >")
  (insert "=")
  (eglot--signal-textDocument/didChange)
  (setq seen `(,@seen :verdict ,(message-of (mark-with ": safe"))
                      :marks ,(length (flymake-diagnostics))))
  (search-backward "double")
  (while (string-match-p "More " text)
    (setq text (hover)))
  (princ (json-encode `(,@seen :hover ,text)))
  (eglot-shutdown (eglot-current-server)))
