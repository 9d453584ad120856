"""A model whose names would be markup, code or formulas if they were not kept as text."""

from support.net import Net

NAMES = [
    "</script><script>window.ran=1</script>",
    "<img src=x onerror=window.ran=1>",
    'a"b\'c &lt; \\N \\"] x -> y',
    "=SUM(A1)",
    "bell\x07\x1b[31m\u202e\nend\\",
    "{title} <!-- ]]> 名",
]


def oddly_named():
    net = Net()
    x = net.input("<b>in</b>", ["<i>n</i>", 4, 6, 6])
    for name in NAMES:
        x = net.conv(x, name=name)
    return net.model(net.op("CumSum", x, 1, name="@sum"))
