"""Text as models write it, and text that would act if it were not kept as text."""

ACTIVE = (
    "<script>alert(1)</script> <img src=x onerror=y> ![x](http://127.0.0.1/x.png) "
    '[y](javascript:z) <http://127.0.0.1/> #read("secret.txt") #image("x.png") $x^2$ @label'
)
FRAGMENTS = (
    *ACTIVE.split(),
    *("*", "**", "_", "`", "```", "~~", "\\", "|", "[", "]", "(", ")", "!", "<", ">", ":", "&lt;"),
    *("\n", "\n\n", "- ", "1. ", "> ", "# ", " ", "    ", "a", "买", "[E1]", "&#1;", "<br>", "---"),
    "\n\n|a|b|\n|-|-|\n|",
)
