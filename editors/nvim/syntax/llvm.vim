execute 'source' fnameescape(resolve(expand('<sfile>:p'))->fnamemodify(':h:h:h:h') .. '/grammar/llvm.vim')
