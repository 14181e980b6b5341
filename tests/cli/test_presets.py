"""The presets that know languages: `templates`, and the standard libraries in `just-my-code`."""

import pytest

STANDARD = [
    "std::vector<shop::Order>::push_back",
    "void std::sort<shop::Order*>(shop::Order*, shop::Order*)",
    "std::operator< <char>",
    "__gnu_cxx::__normal_iterator<int*>::operator++",
    "core::ptr::drop_in_place<shop::Order>",
    "alloc::raw_vec::RawVec<T,A>::grow_one",
    "hashbrown::raw::RawTable<T,A>::reserve_rehash",
    "<alloc::vec::Vec<shop::Order> as core::ops::drop::Drop>::drop",
    "<&T as core::fmt::Display>::fmt",
    "<core::fmt::Formatter>::pad",
    "runtime.mallocgc",
    "net/http.(*conn).serve",
    "io.discard.Write",
    "slices.Sort[go.shape.struct { a int }]",
    "java.util.HashMap.get",
    "jdk.internal.misc.Unsafe.park",
    "java/lang/String.hashCode_[j]",
    "System.Collections.Generic.List`1[Shop.Order].Add(!0)",
    "[System.Private.CoreLib] System.String::Concat(string,string)",
    "loads (json/__init__.py:346)",
    "wait (/usr/lib/python3.11/threading.py:320)",
    "_find_and_load (<frozen importlib._bootstrap>:1176)",
    "py::dumps:/opt/conda/lib/python3.12/json/__init__.py",
    "JS:Module.load node:internal/modules/cjs/loader:1257:33",
    "StubRoutines (2)",
    "counter_overflow Runtime1 stub",
    "C2 Runtime new_array",
    "_new_instance_Java",
    "stub GenerateDispatchStub<GenerateDispatchStub>",
]
OWN = [
    "shop::total<std::vector<int> >",
    "std::vector<int> shop::prices<int>()",
    "shop::Order::operator!=",
    "shop::Order::operator std::string",
    "core::Engine::run",
    "stdx::retry",
    "<shop::Order as core::cmp::Ord>::cmp",
    "<alloc::vec::Vec<u8> as shop::Encode>::encode",
    "<Main>b__0",
    "main.handle",
    "github.com/acme/shop/sort.Orders",
    "sort.part.0",
    "log",
    "io.netty.channel.Channel.read",
    "javassist.ClassPool.get",
    "Shop.System.Start",
    "path.join (app.js:1:2)",
    "JS:load /srv/node/app.js:1:2",
    "Interpreter",
    "stub (<string>:3)",
    "handle (shop/json/views.py:12)",
    "charge (/srv/shop/lib/python/billing.py:8)",
    "get (/usr/lib/python3/dist-packages/requests/api.py:73)",
]


def test_just_my_code_knows_standard_libraries_with_and_without_modules(symfold):
    for module in "", "app!":
        text = "".join(f"{module}start;{module}{name} 1\n" for name in STANDARD + OWN)
        leaves = {stack.split(";")[1] for stack in symfold.folded("--preset=just-my-code", stdin=text)}
        assert leaves == {f"OTHER <<{module}{name}>>" for name in STANDARD} | {module + name for name in OWN}


def test_inlined_library_code_merges_into_its_entry_and_callbacks_stay(symfold):
    frames = ["less (inlined)", "std::__insertion_sort<int*> (inlined)", "std::sort<int*> (inlined)", "main (/app)"]
    text = "runtime.x 1 1.0: 1 cycles:\n" + "".join(f"\t10 {frame}\n" for frame in frames) + "\n"
    mine = symfold.folded("--preset=just-my-code", stdin=text)
    assert mine == {"runtime.x;main;OTHER <<app!std::sort<int*>>>;less": 1}
    assert symfold.folded("--preset=no-system", stdin=text) == {"runtime.x;main;less": 1}


def test_no_system_knows_the_programs_of_runtimes_by_their_paths(symfold):
    for path in ("/opt/node-24/bin/node", "/opt/jdk/bin/java", "/opt/sdk/dotnet", "/opt/host/fxr/10/libhostfxr.so",
                 "/opt/conda/lib/python3.13/lib-dynload/_json.cpython-313-x86_64-linux-gnu.so"):
        text = f"app 1 1.0: 1 cycles:\n\t10 helper ({path})\n\t20 run (/srv/release/node)\n\n"
        assert symfold.folded("--preset=no-system", stdin=text) == {"app;run": 1}


def test_templates_merges_instantiations_and_nothing_else(symfold):
    merged = {
        "std::vector<%s>::size": "std::vector<…>::size",
        "Box<%s>::operator<<": "Box<…>::operator<<",
        "<Vec<%s> as Drop>::drop": "<Vec<…> as Drop>::drop",
        "core::mem::swap::<%s>": "core::mem::swap::<…>",
        "List`1[%s].Add(int32[])": "List`1[…].Add(int32[])",
        "main.Map[go.shape.%s]": "main.Map[…]",
    }
    kept = ["Grid::operator[]", "read_[k]", "name[abi:cxx11]", "Program.<Main>b__0", "[libc.so.6]", "a < b"]
    text = "".join(f"main;{name % argument} 1\n" for name in merged for argument in ("int", "Pair<a, b>"))
    stacks = symfold.folded("--preset=templates", stdin=text + "".join(f"main;{name} 1\n" for name in kept))
    assert stacks == {f"main;{name}": 2 for name in merged.values()} | {f"main;{name}": 1 for name in kept}


def test_merged_templates_keep_their_recursion_and_can_be_named(symfold):
    text = "main;f<2>;f<1> 3\nmain;f<1> 1\nmain;g 1\n"
    assert symfold.folded("--preset=templates", "--include=f<…>", stdin=text) == {"main;f<…>;f<…>": 3, "main;f<…>": 1}
    (row,) = symfold.json("top", "--preset=templates", "--function=f<…>", stdin=text)["rows"]
    assert (row["exclusive"], row["inclusive"]) == (4, 4)


@pytest.mark.parametrize("name", ["T::operator!=", "Order#save!", "save! - order.rb:12", "f<!ok>"])
def test_a_functions_own_exclamation_mark_makes_no_module(symfold, name):
    stacks = symfold.folded("-", "--preset", "modules", stdin=f"app!main;{name} 1\n")
    assert stacks == {f"module app;{name}": 1}
