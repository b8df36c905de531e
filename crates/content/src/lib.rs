pub fn child(_arguments: &[String]) -> anyhow::Result<()> {
    anyhow::bail!("placeholder")
}
