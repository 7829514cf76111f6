<View>
  <Text name="text" value="$text"/>
  <Choices name="label" toName="text">
    <Choice value="bird"/>
    <Choice value="fish"/>
    <Choice value="insect"/>
  </Choices>
</View>
