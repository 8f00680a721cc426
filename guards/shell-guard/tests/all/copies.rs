//! Copies and archives that land on work.

use crate::scratch::{Scratch, WORK, check};

#[test]
fn rsync_is_judged_by_where_its_files_land() {
    let scratch =
        Scratch::new(&format!("{WORK}\nmkdir -p ../copy/src; echo old | tee ../copy/src/{{edited,clean}}.js"));
    let rows = [
        ("rsync docs/guide.md src/edited.js", "ask [deletes.overwrite]|src/edited.js"),
        ("rsync -a ../copy/ .", "ask|src/edited.js"),
        ("rsync -ai ../copy/src .", "ask"),
        ("rsync -rt ../copy/src/ src", "ask"),
        ("rsync -a ../copy .", "pass"),
        ("rsync -an ../copy/ .", "pass"),
        ("rsync -a --ignore-existing ../copy/ .", "pass"),
        ("rsync -a --exclude 'edited.*' ../copy/ .", "pass"),
        ("rsync -a src/ backup/", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn a_copy_spares_a_file_only_if_nothing_answers_for_it() {
    let scratch = Scratch::new(WORK);
    let rows = [
        ("yes | cp -i docs/guide.md src/edited.js", "ask"),
        ("mv -n -f docs/guide.md src/edited.js", "ask"),
        ("cp -i docs/guide.md src/edited.js", "pass"),
        ("mv -f -n docs/guide.md src/edited.js", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn a_delete_through_a_link_that_the_line_makes_asks() {
    let scratch = Scratch::new(WORK);
    let rows = [
        ("ln -s src l && rm -rf l/*", "ask [deletes.unsaved]"),
        ("ln -s src l; rm -rf l/", "ask"),
        ("ln -s src l && rm l", "pass"),
        ("ln -s ../src build && rm build/a.js", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}

#[test]
fn an_archive_is_judged_by_the_names_in_it() {
    let archives =
        "git archive -o ../a.tgz HEAD; git archive -o ../a.zip HEAD; git archive --prefix=a/ -o ../b.tar HEAD";
    let scratch = Scratch::new(&format!("{WORK}\n{archives}"));
    let rows = [
        ("tar xzf ../a.tgz", "ask [deletes.overwrite]|src/edited.js"),
        ("tar -xf ../a.tgz src", "ask"),
        ("tar -xf ../b.tar --strip-components=1", "ask"),
        ("tar -xf ../a.tgz -C src --strip-components 1", "ask"),
        ("unzip -oq ../a.zip", "ask|src/edited.js"),
        ("curl -L https://example.com/a.tgz | tar xz --strip-components=1", "ask"),
        ("gzip -dc ../a.tgz | tar x", "ask"),
        ("cp ../a.tgz ../b.tar && tar xf ../b.tar", "ask"),
        ("tar xf ../b.tar", "pass"),
        ("tar xf ../a.tgz docs", "pass"),
        ("tar xkf ../a.tgz", "pass"),
        ("tar tf ../a.tgz", "pass"),
        ("unzip ../a.zip", "pass"),
        ("unzip -o ../a.zip -d new", "pass"),
        ("gzip -dc ../a.tgz | tar x -C build", "pass"),
        ("curl -L https://example.com/a.tgz | tar xz", "pass"),
        ("mkdir new && gzip -dc ../a.tgz | tar x -C new", "pass"),
    ];
    check(&rows, |line| scratch.judge(line));
}
