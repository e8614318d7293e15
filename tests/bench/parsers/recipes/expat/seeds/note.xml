<note to="you">some <b>text</b></note>
